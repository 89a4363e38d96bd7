"""Runs a program in a pseudo-terminal, and relays its bytes.

Usage: relay.py COLUMNS ROWS PROGRAM [ARG...]. Descriptor 3 takes orders, one to a line: `size COLUMNS ROWS`, `signal NAME`
or `hangup`. At the end, standard error gets the exit status and whether the terminal's modes are as they were.
"""
import fcntl, json, os, select, signal, struct, subprocess, sys, termios

master, slave = os.openpty()


def resize(columns, rows):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack('HHHH', int(rows), int(columns), 0, 0))


resize(*sys.argv[1:3])
modes = termios.tcgetattr(slave)
child = subprocess.Popen(
    sys.argv[3:], stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
)
sources = [master, 0, 3]
while True:
    has_ended = child.poll() is not None
    ready = select.select(sources, [], [], 0.02)[0]
    if has_ended and master not in ready:
        break
    for source in ready:
        data = os.read(source, 65536)
        if not data:
            sources.remove(source)
            child.kill()
        elif source != 3:
            os.write(1 if source == master else master, data)
        else:
            for order, *args in map(str.split, data.decode().splitlines()):
                if order == 'size':
                    resize(*args)
                elif order == 'signal':
                    child.send_signal(getattr(signal, args[0]))
                else:
                    sources.remove(master)
                    os.close(master)
is_restored = master in sources and termios.tcgetattr(master) == modes
json.dump({'status': child.returncode, 'isRestored': is_restored}, sys.stderr)
