# With GNU's tools and with BusyBox's, an ordinary archive is extracted and one that leads outside is refused.
#: packages busybox-static
dpkg -x "$state"/archives/busybox-static_*.deb /w/box || fail "busybox-static was not downloaded"
mkdir /w/made /w/outside /w/applets; cd /w/made || exit
for tool in tar unzip unxz; do ln -s "$(find /w/box -type f -name busybox -perm -100)" /w/applets/$tool; done
/usr/bin/python3 - <<'END'
import io, tarfile, zipfile
def tar(name, *members):
    with tarfile.open(name, 'w:' + {'tgz': 'gz', 'xz': 'xz', 'tar': ''}[name.split('.')[-1]]) as made:
        for path, kind, target in members:
            member = tarfile.TarInfo(path); member.type, member.linkname = kind, target
            made.addfile(member, io.BytesIO())
def zip(name, *members):
    with zipfile.ZipFile(name, 'w') as made:
        for path, kind, target in members:
            member = zipfile.ZipInfo(path); member.external_attr = (0o120777 if kind == LINK else 0o100644) << 16
            made.writestr(member, target)
FILE, LINK, HARD = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE
good = [('app/f', FILE, ''), ('app/café a\\b -> c', FILE, ''), ('app/' + 'long' * 40, FILE, ''), ('app/out', LINK, '/w/outside')]
for name in 'good.tgz', 'good.tar.xz': tar(name, *good, ('app/hard', HARD, 'app/f'))
zip('good.zip', *good)
for make, suffix in (tar, 'tar'), (zip, 'zip'):
    make('bad-dots.' + suffix, ('../outside/f', FILE, ''))
    make('bad-link.' + suffix, ('door', LINK, '../outside'), ('door/f', FILE, ''))
    make('bad-planted.' + suffix, ('planted/f', FILE, ''))
tar('bad-hard.tar', ('door', HARD, 'planted'), ('door/f', FILE, ''))
END
[[ $(ls | wc -l) == 10 ]] || fail "not every archive was made"
for tools in /none /w/applets; do for name in *; do
  rm -rf /w/into /w/kept; mkdir /w/into; ln -s ../outside /w/into/planted
  printf '{"resources": [{"type": "Archive", "title": "/w/kept/%s", "parameters": {"source": "/w/made/%s", "extract": true, "extract_path": "/w/into"}}]}' "$name" "$name" >/w/catalog.json
  code=$(PATH=$tools:$PATH puppet apply --detailed-exitcodes --catalog /w/catalog.json >/tmp/log 2>&1; echo $?)
  case $tools/$name in
    /w/applets/bad-dots.tar) [[ -f /w/into/outside/f ]] || fail "BusyBox's tar no longer drops the dots itself" ;;
    */good*) [[ $code == 2 && -f /w/into/app/f && -L /w/into/app/out ]] && ! logged Error || fail "$name was not extracted with $tools" ;;
    *) [[ $code == 4 ]] && logged "is refused" || fail "$name was not refused with $tools" ;;
  esac
  [[ -z $(ls -A /w/outside) ]] || fail "$name wrote outside with $tools"
done; done
