from irt.grading.runner import check_sandbox as check_sandbox  # noqa: F401  MOVED
