"""A real sshd on loopback, with keys made for the test, and an `ssh` that knows only those."""

import getpass
import os
import shlex
import socket
import subprocess
from pathlib import Path

from support import BIN, program, wait_until

SERVER = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
ForceCommand sh {folder}/login
"""
CLIENT = """
Host board
  HostName 127.0.0.1
  Port {port}
Host *
  User {user}
  IdentityFile {folder}/user_key
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {folder}/known_hosts
  GlobalKnownHostsFile /dev/null
"""


class Board:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "the board's $(home) é"
        self.real_ssh = program("ssh")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        for key in ("host_key", "user_key"):
            make = [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(make, check=True)
        facts = {"port": self.port, "folder": folder, "user": getpass.getuser()}
        (folder / "sshd_config").write_text(SERVER.format(**facts))
        (folder / "ssh_config").write_text(CLIENT.format(**facts))
        host_key = (folder / "host_key.pub").read_text()
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        (folder / "bin").mkdir()
        self.set_login()
        self.set_ssh()
        self.server = None
        self.start()

    @property
    def jobs(self):
        return self.home / "guests" / "jobs"

    def start(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.server = subprocess.Popen([program("sshd"), "-D", "-f", self.folder / "sshd_config"])

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        wait_until(listens)

    def stop(self):
        self.server.kill()
        self.server.wait()

    def set_login(self, first="", within=""):
        """Each session runs the lines `first`, and then its command `within` another."""
        variables = {"LAYERPROF_HOME": self.home, "TMPDIR": self.folder, "PATH": f"{BIN}:/bin"}
        lines = [f"export {key}={shlex.quote(str(value))}" for key, value in variables.items()]
        lines += ["printf 'Welcome, from a login script'", first]
        lines += [f'exec {within} sh -c "$SSH_ORIGINAL_COMMAND"']
        (self.folder / "login").write_text("\n".join(lines))

    def set_ssh(self, script='exec "$@"'):
        """The `ssh` on the test's PATH is this script, whose arguments are the real one's call."""
        real = shlex.join([self.real_ssh, "-F", str(self.folder / "ssh_config")])
        path = self.folder / "bin" / "ssh"
        path.write_text(f'#!/bin/sh\nset -- {real} "$@"\n{script}\n')
        path.chmod(0o755)

    def cut_connection(self, number, script):
        """Runs `script` in place of the connection of that number, counted from now."""
        count = self.folder / "connections"
        count.write_text("")
        self.set_ssh(f'echo >>{count}\n[ "$(wc -l <{count})" = {number} ] || exec "$@"\n{script}')
