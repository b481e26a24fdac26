"""Plays systemctl, loginctl or launchctl for one service, keeping its state in the directory above its own."""

import contextlib
import os
import plistlib
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NoReturn

ROOT = Path(sys.argv[0]).resolve().parent.parent
PID, EXIT, LOADED, LEAVING = (ROOT / name for name in ("pid", "exit", "loaded", "leaving"))


def fail(code: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)


def read(path: Path) -> str:
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def account(name: str | None) -> tuple[int | None, int | None]:
    """Finds a user of this machine. Only root can become one."""
    if name is None or name == "root" or os.geteuid() != 0:
        return None, None
    for line in read(ROOT / "etc/passwd").splitlines():
        fields = line.split(":")
        if fields[0] == name:
            return int(fields[2]), int(fields[3])
    fail(217, f"Failed to determine the credentials of {name}")


def start(command: list[str], environment: dict[str, str], user: str | None) -> None:
    """Runs the command with no variables but its own, under a process that records how it ends."""
    uid, gid = account(user)
    EXIT.unlink(missing_ok=True)
    started, notice = os.pipe()
    if os.fork():
        os.close(notice)
        os.read(started, 1)
        return
    os.setsid()
    with (ROOT / "log").open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    process = subprocess.Popen(
        command, env=environment, cwd=ROOT, user=uid, group=gid, extra_groups=[] if uid else None
    )
    PID.write_text(str(process.pid))
    os.close(notice)
    EXIT.write_text(str(process.wait()))
    PID.unlink()
    sys.exit(0)


def send(number: int) -> None:
    if pid := read(PID):
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid), number)


def stop(number: int) -> None:
    send(number)
    while PID.exists():
        time.sleep(0.02)


def unit_words(unit: str, key: str) -> list[str]:
    words = [word for line in re.findall(f"^{key}=(.*)$", unit, re.MULTILINE) for word in shlex.split(line)]
    special = r"%(.?)|\$(.?)" if key == "ExecStart" else r"%(.?)"
    # A specifier or variable that was not escaped comes out as nothing.
    return [re.sub(special, lambda found: found[0][0] if found[0] in ("%%", "$$") else "", word) for word in words]


def systemctl(args: list[str]) -> None:
    units = ROOT / ("home/.config/systemd/user" if "--user" in args else "etc/systemd/system")
    verb, *names = (arg for arg in args if not arg.startswith("--"))
    if verb == "show":
        code = read(EXIT) or "0"
        state = "active" if PID.exists() else "inactive" if code == "0" else "activating"
        print(f"MainPID={read(PID) or 0}\nExecMainCode=1\nExecMainStatus={code}\nActiveState={state}")
    elif verb == "daemon-reload":
        LOADED.write_text("".join(read(unit) for unit in units.glob("*.service")))
    elif verb == "poweroff":
        stop(signal.SIGKILL)
    elif verb not in ("enable", "disable", "stop") or not (units / names[0]).exists():
        fail(1, f"Failed to {verb} {names}")
    elif verb == "stop":
        stop(signal.SIGTERM)
        EXIT.unlink(missing_ok=True)
    elif "--now" in args and not PID.exists():
        variables = (word.split("=", 1) for word in unit_words(read(LOADED), "Environment"))
        user = next(iter(unit_words(read(LOADED), "User")), None)
        start(unit_words(read(LOADED), "ExecStart"), {name: value for name, value in variables}, user)


def launchctl(args: list[str]) -> None:
    verb = args[0]
    if verb == "enable":
        return
    if verb == "bootstrap":
        if LOADED.exists():
            fail(5, "Bootstrap failed: 5: Input/output error")
        plist = plistlib.loads(Path(args[2]).read_bytes())
        LOADED.write_text(f"{args[1]}/{plist['Label']}")
        start(plist["ProgramArguments"], plist["EnvironmentVariables"], plist.get("UserName"))
    elif read(LOADED) != args[-1]:
        fail(113, f'Could not find service "{args[-1]}"')
    elif verb == "print":
        pid = read(PID)
        print(f"{args[-1]} = {{\n\tendpoints = {{\n\t\tpid = 1\n\t}}")
        print((f"\tpid = {pid}\n" if pid else "") + f"\tlast exit code = {read(EXIT) or '(never exited)'}\n}}")
        if LEAVING.exists():
            LEAVING.unlink()
            LOADED.unlink()
    elif verb == "kill":
        send(signal.Signals[args[1]])
    elif verb == "bootout":
        # As the real one may, it cuts a job short, and returns while the service is still listed.
        stop(signal.SIGKILL)
        LEAVING.touch()
    else:
        fail(64, f"Unrecognized subcommand: {verb}")


def main() -> None:
    program, args = Path(sys.argv[0]).name, sys.argv[1:]
    if read(ROOT / "refuse") in args:
        fail(1, "Access denied")
    if not {"show", "print"} & set(args):
        with (ROOT / "calls").open("a") as calls:
            print(program, *args, file=calls)
    if program == "systemctl":
        systemctl(args)
    elif program == "launchctl":
        launchctl(args)


main()
