"""Sum up a Meson test log by cases, so that a case skipped inside a program that passed is not counted as passed."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CMOCKA_CASE = re.compile(r"^\[ +(OK|SKIPPED) +\] (\w+)$", re.MULTILINE)
OWN_TOTAL = re.compile(r"^(\d+) passed, 0 failed, (\d+) skipped$", re.MULTILINE)
UNITTEST_TOTAL = re.compile(r"^Ran (\d+) tests? in .*\n\nOK(?: \(skipped=(\d+)\))?$", re.MULTILINE)


def count(result: str, output: str) -> Counter[str]:
    if result != "OK":
        return Counter(["skipped" if result == "SKIP" else "failed"])
    if total := OWN_TOTAL.search(output):
        return Counter(passed=int(total[1]), skipped=int(total[2]))
    if total := UNITTEST_TOTAL.search(output):
        return Counter(passed=int(total[1]) - int(total[2] or 0), skipped=int(total[2] or 0))
    # cmocka names a skipped case twice.
    cases = Counter("passed" if outcome == "OK" else "skipped" for outcome, _ in set(CMOCKA_CASE.findall(output)))
    return cases or Counter(["passed"])


if __name__ == "__main__":
    totals: Counter[str] = Counter()
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        test = json.loads(line)
        totals += count(test["result"], test.get("stdout", "") + test.get("stderr", ""))
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
