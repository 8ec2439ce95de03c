import os

import pytest

from irt.grading.judging import check_sandbox
from irt.grading.sandbox import SandboxError
from irt.grading.settings import Settings


@pytest.fixture(scope="session")
def sandbox():
    try:
        check_sandbox(Settings())
    except SandboxError as error:
        if os.environ.get("IRT_SKIP_NOTHING"):
            raise
        pytest.skip(str(error))
