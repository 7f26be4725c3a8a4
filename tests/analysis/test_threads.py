"""Simulations that run side by side give what they give one after another."""

import pytest


@pytest.mark.parametrize("command", [["analyze"], ["simulate", "--repeat", "6"]])
def test_results_do_not_depend_on_the_number_of_threads(foresim, monkeypatch, command):
    foresim.run("generate", "halo2d", "--ranks", "64", "--imbalance", "0.2", "-o", "h.fsim")
    outputs = []
    for threads in "1", "2", "7":
        monkeypatch.setenv("FORESIM_THREADS", threads)
        outputs.append(foresim.json(*command, "h.fsim", "-p", "ethernet-1g"))
    assert outputs[0] == outputs[1] == outputs[2]
    assert "repeat" in outputs[0] or len(outputs[0]["what_if"]["changes"]) > 4
