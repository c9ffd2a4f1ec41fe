import os
import subprocess
import sys

import pytest

from analysis.project.quarto import find_quarto


@pytest.fixture(scope="session")
def quarto():
    """Runs the real Quarto in a project, as a user does."""

    def run(project, *arguments, **options):
        environment = os.environ | {"QUARTO_PYTHON": sys.executable}
        command = [find_quarto(), *arguments]
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, encoding="utf-8", **options)

    return run
