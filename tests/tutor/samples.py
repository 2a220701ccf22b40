"""A small lesson, as a teacher would write it."""

SCRIPT = """\
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
a = tf.placeholder(tf.float32, name="a")
double = tf.multiply(a, 2.0, name="double")
spare = tf.negative(a, name="spare")
tf.Session().run(double, {a: 3.75})
"""

TEXT = """\
# Doubling

```lesson
format: 1
question: What is twice a?
```

## Predict

```scene
open model.py
```

[[a]] is fed.

```ask
question: What will [[double]] be?
answer: double
wrong: 3.75
because: That is a itself,
  not twice a.
otherwise: Multiply by 2.
hint: Add it to itself.
```

It is {{double}}.

## Choose

```ask
question: Does spare run?
choice: Yes
when: spare ran
because: Nothing needs it.
choice: No
when: spare did not run
because: It is not fetched.
hint: Follow the arrows.
```

## Click

```ask
question: Which node is left out?
click: it did not run
wrong: a
because: The fetch needs it.
otherwise: That one runs.
hint: Follow the arrows.
```

## Feed

```task
goal: Make [[double]] 10.
check: double = 10
because: Try another feed.
then: run
hint: Halve it.
```

```solution
feed a = 5
```

## Repair

```task
goal: Triple it instead.
check: double = 11.25
then: run
hint: Change the 2.
```

```diff
- double = tf.multiply(a, 2.0, name="double")
+ double = tf.multiply(a, 3.0, name="double")
```

Now it is {{double}}.
"""


def write_lesson(folder, text=TEXT, script=SCRIPT):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.py").write_text(script, encoding="utf-8")
    (folder / "lesson.md").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def changed(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1
