"""What this installation is and uses."""

from fastols import _core

__version__: str = _core.VERSION


def show_config() -> None:
    """Print the version, and the Eigen, instruction set and number of threads in use."""
    print(f"fastols:         {__version__}")
    print(f"Eigen:           {_core.EIGEN_VERSION}")
    print(f"instruction set: {_core.instruction_set()}")
    print(f"threads:         {_core.default_threads()}")
