# The experiment of the loss-ratio paper (Cranko Page et al.): eleven land surface models against
# five empirical ones, at 153 PLUMBER2 towers. docs/catalog.md explains every key.
#
# No data comes with the project.
#   The towers:  `lsm-duck fetch` downloads them to data/plumber2.
#   The models:  download PLUMBER2's output from modelevaluation.org, after registering, and put
#                each model's files in data/models/NAME. Remove the lines of those you do without.
#   Neither:     `lsm-duck demo` builds a small synthetic experiment.
#
# Paths start from this file's folder. {site} stands for a site's name, and * for anything.

lake: lake # the folder for results

observations:
  met: data/plumber2/Met/{site}_*_Met.nc
  flux: data/plumber2/Flux/{site}_*_Flux.nc
  # The paper leaves these out for their precipitation.
  exclude:
    [AU-Rig, AU-Rob, AU-Whr, AU-Ync, CA-NS1, CA-NS2, CA-NS4, CA-NS5, CA-NS6, CA-NS7,
     CA-SF1, CA-SF2, CA-SF3, RU-Che, RU-Zot, UK-PL3, US-SP1]

# Names, units, tiles and time stamps are read from the files. The project has not been run on
# these models' output, so begin with `lsm-duck check`: it gives the line for any that needs one.
# GFDL and NoahMP are reported to count carbon uptake as positive, which would be:
#   NoahMP:
#     path: data/models/NoahMP/*{site}*.nc
#     NEE: {sign: -1}
models:
  CABLE: data/models/CABLE/*{site}*.nc
  CABLE-POP: data/models/CABLE-POP/*{site}*.nc
  CHTESSEL_1: data/models/CHTESSEL_1/*{site}*.nc
  CLM5: data/models/CLM5/*{site}*.nc
  GFDL: data/models/GFDL/*{site}*.nc
  JULES_GL9: data/models/JULES_GL9/*{site}*.nc
  JULES_GL9_LAI: data/models/JULES_GL9_LAI/*{site}*.nc
  MATSIRO: data/models/MATSIRO/*{site}*.nc
  NoahMP: data/models/NoahMP/*{site}*.nc
  ORCHIDEE2: data/models/ORCHIDEE2/*{site}*.nc
  ORCHIDEE3: data/models/ORCHIDEE3/*{site}*.nc
  # The paper's own empirical models. Remove a line, and that model is trained here instead.
  1lin: data/models/1lin/*{site}*.nc
  3km27: data/models/3km27/*{site}*.nc
  6km729lag: data/models/6km729lag/*{site}*.nc
  RF: data/models/RF/*{site}*.nc
  LSTM: data/models/LSTM/*{site}*.nc

benchmarks: [1lin, 3km27, LSTM] # the best of these is 0 on the iNMV scale, and the worst is 1
best: [6km729lag, RF, LSTM] # a timestep is lost when a model is worse than all of these

# Your own filters, as SQL conditions on the weather, beside none, lrf95, lrf50, physical,
# daytime and windy.
# filters:
#   hot_dry: Tair > 303 and VPD > 30

analysis:
  timesteps: all # gap-filled ones too, as in the paper; or `measured`
  closure: none # or `plumber2`, or `site`
  as_published: false # true: signed bias and rounded overlap in iNMV, as in the paper's scripts
  bins: 50
  thresholds: [95, 50] # a loss-ratio filter drops the cells at or above each
