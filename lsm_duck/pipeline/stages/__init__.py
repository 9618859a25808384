"""The stages of a build, in order. Each turns the steps that are due into jobs for workers.

This imports the numerical libraries, so a build with nothing to do never loads it.
"""

from lsm_duck.pipeline.findings import stop_at_input_errors, stop_at_training_errors
from lsm_duck.pipeline.session import Session
from lsm_duck.pipeline.stages.analysis import (
    analyse_models,
    check_expressions,
    count_filters,
    prepare_timesteps,
)
from lsm_duck.pipeline.stages.days import average_towers, average_trained_models
from lsm_duck.pipeline.stages.drivers import derive_drivers, read_states
from lsm_duck.pipeline.stages.experiments import run_experiments
from lsm_duck.pipeline.stages.inputs import read_runs, read_towers
from lsm_duck.pipeline.stages.tables import write_tables
from lsm_duck.pipeline.stages.training import train_models

STAGES = (
    check_expressions,
    read_towers,
    average_towers,
    derive_drivers,
    read_runs,
    read_states,
    stop_at_input_errors,
    count_filters,
    train_models,
    average_trained_models,
    stop_at_training_errors,
    prepare_timesteps,
    analyse_models,
    write_tables,
    run_experiments,
)


def run_stages(session: Session) -> None:
    for stage in STAGES:
        stage(session)
