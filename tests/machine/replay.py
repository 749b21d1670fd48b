"""A machine as data: record a real one's answers, and play them back to the real collectors.

To record this machine: python tests/machine/replay.py > fixtures/machine/NAME.json
"""

import json
import os
import sys
from dataclasses import asdict

from nccl_doctor.sources.machine.children import Answer
from nccl_doctor.sources.machine.scan import scan_machine
from nccl_doctor.sources.machine.system import System


class Ready:
    def __init__(self, answer):
        self.answer = lambda: answer

    def stop(self):
        pass


class Replay(System):
    """Answers from a mapping of method name to argument to result. Folders follow from the files in them."""

    def __init__(self, data):
        self.data = data

    def _recorded(self, method, argument="", default=None):
        return self.data.get(method, {}).get(argument, default)

    def identity(self):
        return self._recorded("identity")

    def home(self):
        return self._recorded("home")

    def read(self, path):
        return self._recorded("read", path)

    def names(self, folder):
        inside = {path[len(folder) + 1 :].split("/")[0] for path in self.data["read"] if path.startswith(f"{folder}/")}
        return self._recorded("names", folder, sorted(inside, key=lambda name: (len(name), name)))

    def resolve(self, path):
        return self._recorded("resolve", path, path if path in self.data["read"] or self.names(path) else None)

    def access(self, path):
        return self._recorded("access", path, "missing")

    def space(self, path):
        return self._recorded("space", path)

    def limits(self, pid):
        return self._recorded("limits")

    def addresses(self):
        return self._recorded("addresses")

    def kernel_log(self):
        return self._recorded("kernel_log")

    def port_taken(self, port):
        return self._recorded("port_taken", str(port), False)

    def socket_owner(self, inode):
        return self._recorded("socket_owner", inode)

    def start(self, question, python, request, timeout, environ):
        return Ready(Answer(**self.data["start"][question]))


class Recorder:
    def __init__(self):
        self.system, self.data = System(), {}

    def __getattr__(self, method):
        def record(argument=None):
            function = getattr(self.system, method)
            result = function() if method in ("identity", "home", "addresses", "kernel_log") else function(argument)
            if result is not None:
                self.data.setdefault(method, {})[str(argument or "")] = result
            return result

        return record

    def start(self, question, *arguments):
        answer = self.system.start(question, *arguments).answer()
        self.data.setdefault("start", {})[question] = asdict(answer)
        return Ready(answer)


if __name__ == "__main__":
    recorder = Recorder()
    machine = scan_machine(system=recorder).machines[0]
    recorder.data["environ"] = {setting.name: os.environ.get(setting.name) for setting in machine.settings}
    json.dump(recorder.data, sys.stdout, indent=1, sort_keys=True)
