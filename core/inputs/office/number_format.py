"""A number as a spreadsheet shows it under its cell's format, such as `000000`, `0.0%` or `#,##0.00 "€"`."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|E[-+]|.', re.IGNORECASE | re.DOTALL)
_CURRENCY = re.compile(r"\[\$([^-\]]*)")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def shown_number(value: float, number_format: str) -> str:
    """Fractions, exponents and formats with conditions give the plain number."""
    general = f"{value:.15g}"  # A spreadsheet keeps 15 digits.
    tokens = _TOKEN.findall(number_format)
    if any(token.upper().startswith(("/", "E+", "E-", "[<", "[>", "[=")) for token in tokens):
        return general
    sections: list[list[str]] = [[]]
    for token in tokens:
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    # The sections are for positive numbers, negative ones and zero. That for negative ones shows its own sign.
    index = 0 if value > 0 else 1 if value < 0 else 2
    section = sections[index] if index < len(sections) else sections[0]
    is_coloured_only = index == 1 and not any(mark in "".join(map(_literal, section)) for mark in "-−(")
    sign = "-" if value < 0 and (len(sections) == 1 or is_coloured_only) else ""
    text = _filled(section, abs(Decimal(general))).strip()
    return sign + text if text else general


def _filled(tokens: list[str], number: Decimal) -> str:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(f"{number:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole_places, decimal_places = [at for at in places if at < point], [at for at in places if at > point]
    # A comma between digits groups the thousands, and each one behind them divides by a thousand.
    commas = [at for at, token in enumerate(tokens) if token == "," and at > places[0]]
    is_grouped = any(at < places[-1] for at in commas)
    number = number.scaleb(2 * tokens.count("%") - 3 * sum(at > places[-1] for at in commas))
    rounded = number.quantize(Decimal(1).scaleb(-len(decimal_places)), context=_ROUNDING)
    whole, _, decimals = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole_places))
    decimals = decimals.rstrip("0").ljust(sum(tokens[at] == "0" for at in decimal_places), "0")

    shown = ["" if at in places or at in commas else _literal(token) for at, token in enumerate(tokens)]
    for at, digit in zip(decimal_places, decimals, strict=False):
        shown[at] = digit
    if point < len(tokens) and not decimals:
        shown[point] = ""
    if is_grouped and whole:
        whole = f"{int(whole):,}"
    else:  # Signs may stand between the digits, as in a telephone number, so they are placed one by one.
        for at in reversed(whole_places[1:]):
            whole, shown[at] = whole[:-1], whole[-1:]
    first = whole_places[0] if whole_places else point
    shown[first] = whole + shown[first]
    return "".join(shown)


def _literal(token: str) -> str:
    if currency := _CURRENCY.match(token):
        return currency[1]
    if token.startswith(("[", "_", "*")):  # A colour, a space as wide as a sign, or a filler.
        return ""
    return token[1:] if token.startswith("\\") else token.strip('"')
