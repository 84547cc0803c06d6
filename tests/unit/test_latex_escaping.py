import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import run_process

from semdeap.analysis.report.latex import format_latex_document, format_latex_table
from semdeap.analysis.report.text_table import TextTable
from semdeap.latex_escaping import escape_latex

EXAMPLES = {
    "ε-lexicase": r"$\varepsilon$-lexicase",
    "θ": r"$\theta$",
    "β\u0302": r"$\hat{\beta}$",
    "Größe (µm)": r"Gr\"{o}\ss{}e ($\mu$m)",
    "cafe\u0301 Łódź": r"caf\'{e} \L{}\'{o}d\'{z}",
    "CO₂ per m² at 5℃": r"CO\textsubscript{2} per m\textsuperscript{2} at 5$^\circ$C",
    "x ≠ y ≮ z": r"x $\neq$ y [U+226E] z",
    "温度 Москва": "WenDu Moskva",
    "🔥\ufe0f": ":fire:",
    "\ue000\x00\ud800": "[U+E000][U+0000][U+D800]",
    "a\n\nb\tc": "a  b c",
    "a--b": "a-{}-b",
    r"\input{x} 5% $_": r"\textbackslash{}input\{x\} 5\% \$\_",
    "＄＼": r"\$\textbackslash{}",
}


def draw_texts():
    """Return every character of the alphabets and symbol blocks in a random order, and a sample of all the others."""
    generator = np.random.default_rng(0)
    code_points = [*range(0x530), *range(0x1D00, 0x2400), *generator.integers(0, sys.maxunicode // 8, 2000)]
    return ["".join(map(chr, chunk)) for chunk in np.array_split(generator.permutation(code_points), 500)]


@pytest.mark.parametrize(("text", "expected"), EXAMPLES.items(), ids=map(ascii, EXAMPLES))
def test_escape_latex_gives_expected_source(text, expected):
    assert escape_latex(text) == expected


def test_any_text_gives_ascii_with_balanced_groups_and_no_special_character():
    for text in draw_texts():
        source = escape_latex(text)
        assert source.isascii()
        assert source.isprintable()
        remainder = re.sub(r"\$\^\\circ\$|\\[a-zA-Z]+|\\.", "", source)
        assert not set(remainder) & set("\\%#&_^~")
        assert remainder.count("{") == remainder.count("}")
        assert remainder.count("$") % 2 == 0


def test_table_is_laid_out_for_the_transliterated_text():
    source = format_latex_table(TextTable.from_frame(pd.DataFrame({"setup": ["温度"], "θ": [1.0]})))
    assert "WenDu" in source
    assert source.isascii()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_text_compiles_without_packages(tmp_path):
    (tmp_path / "table.tex").write_text(format_latex_table(TextTable.from_frame(pd.DataFrame({"θ": list(EXAMPLES)}))))
    (tmp_path / "article.tex").write_text(format_latex_document("ε", draw_texts(), {"table.tex": "🔥"}))
    run_process("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "article.tex", cwd=tmp_path, errors="replace")
    assert b"Missing character" not in (tmp_path / "article.log").read_bytes()
