# KILL in the middle of an edit in place leaves the new text whole, though the write spans many pages.
#: manifest notify { 'unused': }
cat >/tmp/kill.py <<'END'
import fcntl, os, subprocess
rest = b''.join(b'%07d %s\n' % (n, b'x' * 1000) for n in range(8000))
open('/w/file', 'w').close()
os.link('/w/file', '/w/link')
for _ in range(4):
    with open('/w/file', 'wb') as file:
        file.write(b'old\n' + rest)
    with open('/w/file', 'rb') as file:
        words = ['puppet', 'resource', 'file_line', 'a', 'path=/w/file', 'line=new and longer', 'match=^old']
        agent = subprocess.Popen(words, start_new_session=True)
        while agent.poll() is None and os.pread(file.fileno(), 3, 0) == b'old':
            pass
        if agent.returncode is None:
            os.killpg(agent.pid, 9)
        agent.wait()
        fcntl.flock(file, fcntl.LOCK_EX)
        assert file.read() == b'new and longer\n' + rest, 'the file is part old and part new'
END
/usr/bin/python3 /tmp/kill.py >/tmp/log 2>&1 || fail "$(tail -1 /tmp/log)"
