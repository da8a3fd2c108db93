import threading
import time

import pytest

from ngram2vec.parallel import share


def test_ctrl_c_while_a_thread_starts_still_waits_for_its_item(monkeypatch):
    began, done, start = threading.Event(), [], threading.Thread.start

    def interrupted_start(thread):
        start(thread)
        began.wait()
        raise KeyboardInterrupt

    def worker(items):
        for item in items:
            began.set()
            time.sleep(0.2)
            done.append(item)

    monkeypatch.setattr(threading.Thread, "start", interrupted_start)
    with pytest.raises(KeyboardInterrupt):
        share(worker, range(100), 2, "")
    assert done[:1] == [0]
