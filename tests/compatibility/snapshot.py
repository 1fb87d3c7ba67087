"""Holds the present surface to the snapshot. Run as a program, it adds the new facts, and never removes one.

A fact is `SUBJECT`, or `SUBJECT: VALUE`. A field's subject is its owner's, a dot and its name. Its value ends in
`required` or `optional` if a user's program writes it, and in `always` or `sometimes` if that reads it.
"""

import sys
from pathlib import Path

from surface import present_facts

SNAPSHOT = Path(__file__).with_name("surface.txt")
# A promise, and the stronger one that keeps it.
STRONGER = {"required": "optional", "sometimes": "always"}


def read_snapshot():
    return set(SNAPSHOT.read_text().splitlines())


def subject_of(fact):
    return fact.partition(": ")[0]


def is_kept(fact, present):
    start, _, promise = fact.rpartition(" ")
    return fact in present or (promise in STRONGER and f"{start} {STRONGER[promise]}" in present)


def gone(promised, present):
    return {fact for fact in promised if not is_kept(fact, present)}


def demanded(promised, present):
    """The facts that require something of programs which did not have to give it."""
    subjects = {subject_of(fact) for fact in promised}
    required = {subject_of(fact) for fact in promised if fact.endswith(" required")}
    return {
        fact
        for fact in present
        if fact.endswith(" required")
        and subject_of(fact) not in required
        and subject_of(fact).rpartition(".")[0] in subjects
    }


def breaks(promised, present):
    return sorted(
        [f"gone or changed: {fact}" for fact in gone(promised, present)]
        + [f"newly required: {fact}" for fact in demanded(promised, present)]
    )


def main():
    promised, present = read_snapshot(), present_facts()
    if broken := breaks(promised, present):
        sys.exit("\n".join([*broken, "Nothing was added, since those break the promises in docs/compatibility.md."]))
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(promised | present)))
    print(f"Facts added: {len(present - promised)}")


if __name__ == "__main__":
    main()
