from lsm_duck.cli import main

if __name__ == "__main__":
    main(prog_name="lsm-duck")
