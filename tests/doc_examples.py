"""Runs the examples of a page of the manual."""

import re
import shlex

from semdeap.params.experiment_parser import read_experiment

BLOCK = re.compile(r'^```(python|yaml|console|output)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def extract_lines(text):
    """Return the lines of `text` without the successes per hour, which end a line, and the dots for omitted lines."""
    return {re.sub(r"\s+[\d,]+$", "", line) for line in text.splitlines()} - {"…", ""}


def check_page_examples(page, directory, programs):
    """Run the examples of `page` in `directory`, and compare their output. `programs` runs `semdeap` and `python`."""
    code = []
    expected_output = ""
    for language, title, text in BLOCK.findall(page.read_text()):
        if title or language == "yaml":
            path = directory / (title or "untitled.yaml")
            path.write_text(text)
        if language == "yaml":
            assert read_experiment(path).setups
        elif language == "python":
            code.append(text)
        elif language == "output":
            expected_output += text
        else:
            for program, line, expected in re.findall(r"^\$ (semdeap|python) (.*)\n([^$]*)", text, re.MULTILINE):
                stdout = programs[program](*shlex.split(line), cwd=directory).stdout
                assert stdout and extract_lines(expected) <= extract_lines(stdout), stdout
    stdout = programs["python"]("-c", "\n".join(code), cwd=directory).stdout
    assert extract_lines(expected_output) <= extract_lines(stdout), stdout
