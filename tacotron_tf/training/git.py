"""Ties a run to the commit that it was launched from."""

import subprocess

from tacotron_tf.errors import TrainingError


def clean_commit() -> str:
    """The working directory's commit. Untracked files, such as runs, do not make it dirty."""
    commit = _git("rev-parse", "HEAD")
    if changed := _git("diff", "--name-only", "HEAD").splitlines():
        raise TrainingError(
            f"--git refuses uncommitted changes, such as {changed[0]}. Commit them first."
        )
    return commit


def _git(*arguments: str) -> str:
    try:
        result = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        raise TrainingError(
            "--git needs git, and a working directory inside a repository that has a commit."
        ) from None
    return result.stdout.decode(errors="replace").strip()
