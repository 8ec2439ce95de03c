"""Which program is taken from a model's reply."""

import json
import textwrap

import pytest

from irt.grading.python_text import parsed
from irt.grading.replies import program_in
from tests.support import DATA, needs_data

FINAL = "print(2 * int(input()))"
DRAFT = """def main():
    number = int(input())
    doubled = number + number + 1
    print(doubled)


main()"""


def block(code, info="python", fence="```"):
    return f"{fence}{info}\n{code}\n{fence}\n"


REPLIES = {
    "after a longer draft": f"{block(DRAFT)}No.\n{block(FINAL)}",
    "unmarked, after a marked draft": f"{block(DRAFT)}No.\n{block(FINAL, '')}",
    "after thinking": f"<thinking>\n{block(DRAFT)}</thinking>\n{block(FINAL)}",
    "bare, after reasoning that the prompt opened": f"Hm.\n{block(DRAFT)}</think>\n\n{FINAL}\n",
    "after reasoning with an open fence": f"<think>\n```python\n{DRAFT}\n</think>\n{block(FINAL)}",
    "before more reasoning": f"{block(FINAL)}<think>\n{block(DRAFT)}</think>\nDone.",
    "before a mention of a tag": f"{block(FINAL)}I kept `</think>` out of it.",
    "after a heading and a sample": f"## Idea\nGiven\n{block('4', '')}## Code\n{block(FINAL)}",
    "after a heading alone": f"## Code\n{block(FINAL, '')}",
    "after a sentence with an equals sign": f"Let n = the input.\n{block(FINAL, '')}",
    "after a formula": f"answer = 2 times the input, so:\n{block(FINAL, '')}",
    "after a word and a bracket": f"Solution(s):\n{block(FINAL, '')}",
    "after a mention of a fence": f"See the ``` block.\n\n{block(FINAL)}",
    "after a fence at a sentence's end": f"I put it between ```\n\n{block(FINAL)}",
    "between tildes": block(FINAL, fence="~~~"),
    "after tildes that never close": f"~~~python\n{FINAL}\n",
    "between long fences": block(FINAL, fence="`````"),
    "with a file's name": block(FINAL, 'Python3 title="a.py"'),
    "with a space before its language": block(FINAL, " python"),
    "with only a file's name": f"{block(DRAFT)}No.\n{block(FINAL, 'solution.py')}",
    "never closed": f"Here:\n```\n{FINAL}\n",
    "in a tag": f"<answer>\n{block(FINAL)}</answer>",
    "in a tag, on its lines": f"<answer>```python\n{FINAL}\n```</answer>",
    "in a quotation": textwrap.indent(block(FINAL), "> "),
    "in a list": "1. Save:\n" + textwrap.indent(block(FINAL), "   "),
    "indented too far": "Code:\n" + textwrap.indent(block(FINAL), " " * 8),
    "marked by indentation": f"Code:\n\n    {FINAL}\n\nThat is all.",
    "in a block of Markdown": block(f"Here:\n{block(FINAL)}", "markdown", "````"),
    "opened in a sentence, after a draft": f"{block(DRAFT)}Rather: ```python\n{FINAL}```\nDone.",
    "on one line": f"```python {FINAL}```",
    "with Windows' line ends": block(FINAL).replace("\n", "\r\n"),
    "after the prompt's fence, with a new one": f"{DRAFT}\n```\nNo.\n{block(FINAL)}",
    "before a session": block(FINAL) + block(f">>> {FINAL}\n2\n4"),
    "before a command": block(FINAL) + block("echo 2 | python -c 'print(input())'", "sh"),
    "before another language": block(FINAL) + block("print(io.stdin:read())", "lua"),
    "before pseudocode": block(FINAL) + block("read n from stdin\nprint twice n", ""),
    "unfenced, between sentences": f"Here is the solution:\n\n{FINAL}\n\nThis runs in O(1) time.",
    "unfenced, after an unfenced draft": f"{DRAFT}\nThat is wrong.\n{FINAL}\n**Done**",
    "in Llama's tags": f"[PYTHON]\n{FINAL}\n[/PYTHON]",
    "with its language on the next line": block(f"python\n{FINAL}", ""),
    "after a draft that was never closed": f"```python\n{DRAFT}\nNo.\n{block(FINAL)}Done.",
    "before a template": block(FINAL) + block("n = input()\n# ... as above ...\nprint(result)"),
    "before an end token": f"```python\n{FINAL}\n```<|im_end|>",
    "closed before emphasis": f"```python\n{FINAL}\n``` **Why**\n{block('4', '')}",
    "closed between code and a sentence": f"```python\n{FINAL}``` It doubles.",
    "closed with too few backticks": f"````python\n{FINAL}\n```\nIt doubles.",
    "opened after a colon": f"Here is the code: ```\n{FINAL}\n```\nIt doubles.",
    "after a title that is valid Python": f"Solution (Python)\n\n{block(FINAL, '')}",
    "after a recurrence": f"dp[i] = dp[i-1] + 1\nso:\n{block(FINAL, '')}",
    "unfenced, in lower case": f"Sure!\nhere is the code\n{FINAL}\n\n1. Read n",
    "before its own start, cut off": block(FINAL) + f"```python\n{FINAL[:-2]}",
    "after a draft that it is a part of": block(f"{FINAL}\n{DRAFT}") + block(FINAL),
    "marked as text": block("4", "") + block(FINAL, "plaintext"),
    "on the line of its fence": f"```python {FINAL}\n```",
    "before a hint": block(FINAL) + block("input = sys.stdin.readline"),
    "before a helper": block(FINAL) + block("def double(n):\n    return 2 * n"),
    "before a test": block(FINAL) + block("import subprocess\nprint(subprocess.run(stdin=0))"),
    "before an output that is cut off": block(FINAL) + "It prints:\n```\n4",
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_final_program_is_taken(name):
    assert program_in(REPLIES[name]).strip() == FINAL


@pytest.mark.parametrize(
    "later",
    [
        "for _ in input():\n    print(main())",
        "def test_main():\n    print(main(input()))",
        "main()",
        "print(main(int(input())))",
        "number = int(input())",
        "7",
    ],
)
def test_a_use_or_a_quotation_is_not_the_program(later):
    assert program_in(block(DRAFT) + block(later)) == DRAFT


@pytest.mark.parametrize(
    "ending", [block("print(2 * int(input())"), "```python\nimport sys\nnumber = int(input())\nif"]
)
def test_a_broken_or_unfinished_answer_is_not_replaced_with_a_draft(ending):
    assert "main" not in program_in(f"{block(DRAFT)}Better:\n{ending}")


def test_an_unfenced_program_is_not_cut_at_a_blank_line_or_in_a_docstring():
    program = f'"""\nThis is a docstring.\n"""\nN = 2\nif N:\n\n    {FINAL}'
    assert program_in(f"Here is the code:\n{program}\nIt is fast.") == program


def test_an_answer_that_leans_on_a_draft_is_not_replaced_with_it():
    draft = "def g(n):\n    return 2 * n\ndef f(n):\n    return g(n)"
    final = "def f(n):\n    return g(n) + 1"
    assert program_in(block(draft) + block(final) + block("def f(n): ..."), "f") == final


@pytest.mark.parametrize(
    "later",
    [
        "```python\ndef test_f():\n    assert f(1) == 2",
        "```python\nimport unittest\nclass Cases(unittest.TestCase):\n    def one(self",
        block("def f(n):"),
        block("def f(n):\n    pass"),
    ],
)
def test_a_stub_or_an_unfinished_test_is_not_the_function(later):
    assert program_in(block("def f(n):\n    return 2") + later, "f") == "def f(n):\n    return 2"


@pytest.mark.parametrize(
    "final",
    [
        f"# 1 gives 2\n# ...\n{FINAL}",
        f"# It is <code>2n</code> here.\n# <think> twice\n{FINAL}",
        "read = input\nprint(read())",
    ],
)
def test_a_final_program_is_known_whatever_its_comments_and_style(final):
    assert program_in(block(DRAFT) + block(final)) == final


def test_a_walk_through_a_function_does_not_replace_it():
    start = "def f(n):\n    if n < 2:\n        return 0"
    whole = f"{start}\n    return sum(n % divisor for divisor in range(2, n))"
    assert program_in(block(whole) + block(f"{start}\n    # ... the rest"), "f") == whole


def test_code_on_the_line_of_its_fence_is_kept():
    assert program_in(f"```import sys\n{FINAL}\n```") == f"import sys\n{FINAL}"


def test_blank_lines_in_a_string_are_kept():
    program = 'print("""a\n  \nb""", input())'
    assert program_in(f"Here:\n{block(program)}") == program


def test_reasoning_that_never_ends_gives_no_program():
    assert not program_in(f"<think>\n{block(FINAL)}But wait")


def test_for_a_call_the_program_defines_the_function():
    draft = "def f(n):\n    return n\nprint(f(int(input())))"
    final = "def f(n):\n    return 2 * n\nassert f(1) == 2"
    reply = block(draft) + block(final) + block("def g():\n    pass") + block("print(f(2))")
    assert program_in(reply, "f") == final


@pytest.mark.parametrize(
    "program",
    [
        f'def f():\n    """Use it so:\n\n    ```\n    f()\n    ```\n    """\n{FINAL}',
        f'{FINAL}\nprint("</think>")',
        f"{FINAL}  # no ```",
    ],
)
def test_a_program_may_hold_a_fence_or_a_tag(program):
    assert program_in(program) == program
    assert program_in(f"Here:\n{block(program)}Done.") == program


def test_a_bare_program_that_does_not_compile_is_graded_whole():
    program = f"def main():\n\n    {FINAL}\n\nmain("
    assert program_in(program) == program


@needs_data
def test_real_programs_come_out_unchanged():
    files = sorted((DATA / "apps/grading/programs").glob("*.jsonl"))
    programs = [
        json.loads(line)["code"] for file in files for line in file.read_bytes().splitlines()
    ]
    programs = [code.strip() for code in programs if "print" in code and parsed(code)]
    assert len(programs) > 500
    for program in programs:
        assert program_in(program) == program
        reply = f"## Try\n{block(DRAFT)}No.\n{block(program)}It prints\n{block('1 2', '')}"
        assert program_in(reply) == program
        assert program_in(f"Here is the solution:\n\n{program}\n\nIt is fast.") == program


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("\ufeffprint(1)", "print(1)"),
        ("Here's the code: ```python\nprint(1)\n``` Enjoy.", "print(1)"),
        ("print(1)```", "print(1)"),
        ('print("```")', 'print("```")'),
        (
            "<think>\n```python\nprint(input() * 2 * 2)\n```</think>```python\nprint(1)\n```",
            "print(1)",
        ),
        (
            "```python\ndef f(): pass\n```\n```python\nassert f() is None\nassert not f()\n```",
            "def f(): pass",
        ),
        ("```\nprint(input())\n```\nInput:\n```\n1 2 3 4 5 6 7 8 9 10 11\n```", "print(input())"),
        ("x = input()\n```\nFor example:\n```\n5\n```", "x = input()"),
        ("```python\nx = input()\n```\nBetter:\n```python\ny = input()\n```", "y = input()"),
        (
            "Sure:\n```python\nprint(1)\n```\nIt gives\n```\na long example output\n```",
            "print(1)\n",
        ),
        ("```py\nif x:\n    y\n", "if x:\n    y\n"),
        ("1. Do:\n   ```python\n   x\n   ```", "x\n"),
        ("print(1)\n```\nDone.", "print(1)\n"),
        ('"""\n```\nexample\n```\n"""\nprint(1)', '"""\n```\nexample\n```\n"""\nprint(1)'),
    ],
)
def test_fences(text, code):
    assert program_in(text).rstrip() == code.rstrip()


SOLUTION = "def solve():\n    print(int(input()) + 1)\nsolve()"


@pytest.mark.parametrize(
    "snippet",
    [
        "import io, sys\nsys.stdin = io.StringIO('1')\nprint('the answer should be two')",
        "# Feed it the sample on stdin and compare what it prints\nprint('2')",
        "import sys\nsys.stdin = open('sample.txt')\nprint('running the sample')\nsolve()",
    ],
)
def test_a_later_snippet_that_mentions_stdin_is_not_the_program(snippet):
    assert program_in(f"```python\n{SOLUTION}\n```\nTry:\n```python\n{snippet}\n```") == SOLUTION


def test_a_final_version_may_import_what_a_draft_defined():
    final = "from math import gcd\nprint(gcd(*map(int, input().split())))"
    draft = "def gcd(a, b): return 1\nprint(gcd(*map(int, input().split())))"
    assert program_in(f"```python\n{draft}\n```\n```python\n{final}\n```") == final
