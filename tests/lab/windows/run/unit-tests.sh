# The unit tests of what only Windows has: access lists, quoting, and the controls that only the system may send.
#: copies target/windows
wine /tmp/windows/unit-tests.exe sys::windows >>/tmp/log 2>&1 && logged 'ok. [1-9][0-9]* passed' || fail "a unit test failed"
