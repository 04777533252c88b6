"""`asymptotica list` and `asymptotica init`: finding one's way."""

from importlib import resources
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from asymptotica.checking import read_file, talks
from asymptotica.language import VOCABULARY, ClaimError
from asymptotica.output import replacing, require_writable


def show_vocabulary() -> None:
    sections = {"Talks": [(name, read_file(name).title) for name in talks()]}
    for role in ("law", "set", "function"):
        declared = (entry for entry in VOCABULARY.values() if entry.role == role)
        sections[f"{role.capitalize()}s"] = [(entry.signature, entry.convention) for entry in declared]
    console = Console()
    for heading, rows in sections.items():
        table = Table.grid(padding=(0, 2))
        table.add_column(style="cyan", max_width=34, overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(Text(heading, "bold"), table, "")


def write_starter(path: Path) -> None:
    if path.exists():
        raise ClaimError(f"{path} exists already; give another name")
    require_writable(path, (".toml",))
    with replacing(path) as stream:
        stream.write(resources.files("asymptotica").joinpath("templates/starter.toml").read_bytes())
    print(f"Wrote {path}. Run it with: asymptotica check {path}")
