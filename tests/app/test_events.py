from workbench.app.events import Event


def test_a_listener_that_is_disconnected_during_an_emit_is_not_called():
    event, calls = Event(), []
    event.connect(lambda value: (calls.append(("first", value)), disconnect()))
    disconnect = event.connect(lambda value: calls.append(("second", value)))
    event.connect(lambda value: calls.append(("third", value)))
    event.emit(1)
    event.emit(2)
    assert calls == [("first", 1), ("third", 1), ("first", 2), ("third", 2)]
