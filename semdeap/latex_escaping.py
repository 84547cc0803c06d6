"""Conversion of arbitrary Unicode text to LaTeX source that compiles without any package."""

import functools
import re
import unicodedata

lazy from anyascii import anyascii

# These tables hold only what LaTeX defines without a package or a font encoding, so the output suits any document.
_TEXT_COMMANDS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\symbol{34}}", "`": "{}`",
    "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "–": r"\textendash{}", "—": r"\textemdash{}", "…": r"\ldots{}",
    "“": r"\textquotedblleft{}", "”": r"\textquotedblright{}", "¡": r"\textexclamdown{}", "¿": r"\textquestiondown{}",
    "£": r"\pounds{}", "€": r"\texteuro{}", "¥": r"\textyen{}", "§": r"\S{}", "©": r"\textcopyright{}",
    "‰": r"\textperthousand{}", "°": r"$^\circ$", "′": "$'$", "−": "$-$",
}  # fmt: skip
_MATH_COMMANDS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "ϵ": "epsilon", "ζ": "zeta", "η": "eta",
    "θ": "theta", "ϑ": "vartheta", "ι": "iota", "κ": "kappa", "λ": "lambda", "μ": "mu", "ν": "nu", "ξ": "xi", "π": "pi",
    "ϖ": "varpi", "ρ": "rho", "ϱ": "varrho", "σ": "sigma", "ς": "varsigma", "τ": "tau", "υ": "upsilon", "φ": "varphi",
    "ϕ": "phi", "χ": "chi", "ψ": "psi", "ω": "omega", "Γ": "Gamma", "Δ": "Delta", "∆": "Delta", "Θ": "Theta",
    "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi", "Σ": "Sigma", "Υ": "Upsilon", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega",
    "±": "pm", "∓": "mp", "×": "times", "÷": "div", "·": "cdot", "⋅": "cdot", "∘": "circ", "•": "bullet",
    "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "≡": "equiv", "∼": "sim", "∝": "propto", "≪": "ll", "≫": "gg",
    "∞": "infty", "∂": "partial", "∇": "nabla", "√": "surd", "∑": "sum", "∏": "prod", "∫": "int", "ℓ": "ell",
    "ℏ": "hbar", "∈": "in", "∉": "notin", "⊂": "subset", "⊆": "subseteq", "∪": "cup", "∩": "cap", "∅": "emptyset",
    "∀": "forall", "∃": "exists", "¬": "neg", "∧": "wedge", "∨": "vee", "⊕": "oplus", "⊗": "otimes", "⊥": "perp",
    "∥": "parallel", "⟨": "langle", "⟩": "rangle", "←": "leftarrow", "→": "rightarrow", "↔": "leftrightarrow",
    "↑": "uparrow", "↓": "downarrow", "⇒": "Rightarrow", "†": "dagger", "‡": "ddagger",
}  # fmt: skip
_ACCENT_COMMANDS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u", "\u0307": ".",
    "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d", "\u0327": "c", "\u0331": "b",
}  # fmt: skip
_MATH_ACCENT_COMMANDS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
_NEGATION_OVERLAY = "0338"  # the code point of the combining stroke in ≠
_SCRIPT_COMMANDS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}  # by Unicode's decomposition tag
_LIGATURE_PATTERN = re.compile(r"(?<=-)(?=-)|(?<=')(?=')")  # LaTeX would join the two characters


@functools.cache
def _transliterate_character(character: str) -> str:
    """Return `character` if LaTeX can print it, and otherwise the nearest text that it can print."""
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if character in _TEXT_COMMANDS or character in _MATH_COMMANDS or character in _ACCENT_COMMANDS:
        return character
    if character.isascii() and character.isprintable():
        return character
    decomposition = unicodedata.decomposition(character)
    if decomposition.startswith(tuple(_SCRIPT_COMMANDS)):
        return character
    code_point = f"[U+{ord(character):04X}]"
    if decomposition.endswith(_NEGATION_OVERLAY):  # a negated symbol, whose transliteration would drop the stroke
        return code_point
    if decomposition and (category in ("Ll", "Lu") or decomposition.startswith("<")):  # not Hangul syllables
        return "".join(map(_transliterate_character, unicodedata.normalize("NFKD", character)))
    ascii_text = anyascii(character)
    if ascii_text and ascii_text.isprintable():
        return ascii_text
    is_modifier = category.startswith("M") or category == "Cf"  # other accents, joiners and variation selectors
    return "" if is_modifier else code_point


def transliterate_for_latex(text: str) -> str:
    """Return what `escape_latex(text)` prints, as plain text in which accents are combining characters."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(map(_transliterate_character, unicodedata.normalize("NFC", text)))


def _convert_character(character: str) -> str:
    """Return the LaTeX source of a `character` of transliterated text, other than an accent."""
    if character in _MATH_COMMANDS:
        return f"$\\{_MATH_COMMANDS[character]}$"
    if character in _TEXT_COMMANDS or character.isascii():
        return _TEXT_COMMANDS.get(character, character)
    tag = unicodedata.decomposition(character).partition(" ")[0]
    return f"\\{_SCRIPT_COMMANDS[tag]}{{{escape_latex(unicodedata.normalize('NFKD', character))}}}"


def escape_latex(text: str) -> str:
    """Return ASCII source that prints `text` in LaTeX's text mode, and compiles under pdflatex without any package.

    Greek letters, Latin accents and common symbols print as themselves. Other scripts and emoji are transliterated,
    and a character without a transliteration prints as its code point.
    """
    fragments: list[str] = []
    for character in transliterate_for_latex(text):
        if character not in _ACCENT_COMMANDS:
            fragments.append(_convert_character(character))
        elif fragments and re.fullmatch("[A-Za-z]", fragments[-1]):  # a text accent fits only a plain letter
            fragments[-1] = f"\\{_ACCENT_COMMANDS[character]}{{{fragments[-1]}}}"
        elif fragments and fragments[-1].startswith("$\\") and character in _MATH_ACCENT_COMMANDS:
            fragments[-1] = f"$\\{_MATH_ACCENT_COMMANDS[character]}{{{fragments[-1].strip('$')}}}$"
    return _LIGATURE_PATTERN.sub("{}", "".join(fragments))
