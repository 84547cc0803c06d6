"""The files of a results directory, and the checks that decide whether a sweep may resume in it."""
