"""The stages of a build, in the main process: each turns due steps into jobs for workers."""
