"""Two hosts on one machine: network namespaces with their own names, joined by a veth pair."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

ADDRESSES = ["192.0.2.1", "192.0.2.2"]  # they exist only inside the namespaces

# Takes the place of ssh: AGENT ADDRESS WORD...
AGENT = """#!/bin/sh
host={prefix}${{1##*.}}
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


class NoNamespacesError(Exception):
    pass


def ip(*words):
    try:
        subprocess.run(["ip", *words], check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise NoNamespacesError(getattr(error, "stderr", None) or error) from error


@contextmanager
def two_hosts(folder):
    """Yields the words that start a program on both, to which the count of ranks is to be added."""
    prefix = f"seiche-{os.getpid()}-"
    first, second = names = [f"{prefix}1", f"{prefix}2"]
    agent = folder / "agent"
    agent.write_text(AGENT.format(prefix=prefix))
    agent.chmod(0o755)
    with ExitStack() as made:
        for name in names:
            ip("netns", "add", name)
            made.callback(ip, "netns", "delete", name)
        ip("-n", first, "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", second)
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")
            ip("-n", name, "link", "set", "lo", "up")
        yield [
            *["ip", "netns", "exec", first, "unshare", "--uts"],
            *["sh", "-c", f'hostname {first}; exec "$@"', "sh"],
            *[
                "mpirun",
                "--mca",
                "plm_rsh_agent",
                agent,
                "--bind-to",
                "none",
            ],
            *["--map-by", "node:OVERSUBSCRIBE"],
            *["--host", ",".join(f"{address}:2" for address in ADDRESSES), "-np"],
        ]
