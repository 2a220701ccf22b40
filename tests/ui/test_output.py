from tfviz.ui.output import as_on_a_terminal


def test_progress_bars_show_only_their_last_state():
    printed = "Epoch 1\r\n\x1b[1m1/2\x1b[0m ━\x08\x08\x08\r2/2 ━━ loss: 1\n10%\r"
    assert as_on_a_terminal(printed) == ["Epoch 1", "2/2 ━━ loss: 1", "10%"]
