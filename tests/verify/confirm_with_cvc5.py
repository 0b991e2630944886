"""Has cvc5 answer the queries that `refjit verify --smt2 DIR` exported, and fails unless it agrees with z3 on each.

Usage: python tests/verify/confirm_with_cvc5.py DIR
"""

import re
import sys
from pathlib import Path

import cvc5

SECONDS_PER_QUERY = 600


def answer(query):
    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    solver.setOption("fp-exp", "true")  # for the format that holds both a fixnum and an f64
    solver.setOption("tlimit-per", str(SECONDS_PER_QUERY * 1000))
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, query, "query")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, symbols)
    return output.strip()


def disagreements(path):
    """How many queries the file has, and those of them on which cvc5 does not say what z3 said."""
    queries = path.read_text(encoding="utf-8").split("(reset)\n")[:-1]
    differing = []
    for number, query in enumerate(queries, 1):
        status = re.search(r"\(set-info :status (\w+)\)", query)
        found = answer(query.replace(status[0], ""))
        if found != status[1] or found not in ("sat", "unsat"):
            differing.append(f"{path.name}, query {number}: z3 says {status[1]}, cvc5 says {found}")
    return len(queries), differing


def main(directory):
    total, failed = 0, False
    for path in sorted(Path(directory).glob("*.smt2")):
        count, differing = disagreements(path)
        print("\n".join(differing) or f"{path.stem}: {count} confirmed", flush=True)
        total, failed = total + count, failed or bool(differing)
    print(f"{total} queries")
    return int(failed or not total)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
