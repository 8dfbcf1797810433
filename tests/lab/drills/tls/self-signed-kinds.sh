# A self-signed source works if that very certificate is trusted, in any version, and only for its name, dates and purpose.
mkdir /tmp/web; cd /tmp/web || exit 1; echo hi >f; echo TLSv1_3 >version
cat >serve.py <<'P'
import http.server as h, ssl
class S(h.HTTPServer):
    def get_request(s):
        c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); c.load_cert_chain('cert', 'key')
        c.maximum_version = ssl.TLSVersion[open('version').read().strip()]
        a, b = s.socket.accept(); return c.wrap_socket(a, server_side=True), b
S(('127.0.0.1', 9443), h.SimpleHTTPRequestHandler).serve_forever()
P
setsid -f /usr/bin/python3 serve.py &>/dev/null; await_port 9443
echo '{"resources": [{"type": "File", "title": "/w/a", "parameters": {"source": "https://LocalHost:9443/f"}}]}' >catalog.json
fetch() { rm -f /w/a; puppet apply --catalog catalog.json "$@" >out 2>&1; cat out >>/tmp/log; [[ -s /w/a ]]; }
works() { fetch --ssl_trust_store $PWD/cert || fail "$1 is refused: $(cat out)"; }
refused() { ! fetch --ssl_trust_store "$PWD/${2:-cert}" && grep -q "$1" out || fail "not refused with '$1': $(cat out)"; }
version_3() { openssl req -x509 -key key -out cert -subj "$@"; }
# Newer releases of openssl sign nothing as version 1, but for req, with this flag.
version_1() { openssl req -x509 -x509v1 -config /dev/null -key key -out cert -subj "$1" 2>/dev/null ||
    openssl req -new -key key -subj "$1" | openssl x509 -req -signkey key -out cert 2>/dev/null
  openssl x509 -in cert -text | grep -q 'Version: 1' || fail "the certificate is not of version 1"; }

for make_key in 'genrsa 2048' 'ecparam -name prime256v1 -genkey -noout'; do
  openssl $make_key >key
  for version in TLSv1_2 TLSv1_3; do echo $version >version; version_1 /CN=localhost; works "version 1 ($make_key, $version)"; done
done
version_1 /CN=other; refused 'is for the names other, and does not match localhost'
version_3 /CN=LOCALHOST; works "a common name alone"
version_3 /CN=x -sha512 -addext subjectAltName=DNS:LOCALhost; works "CA:TRUE"
SSL_CERT_FILE=$PWD/cert fetch || fail "the system's store does not count: $(cat out)"
version_3 /CN=localhost -addext subjectAltName=DNS:other; refused 'is for the names other'
version_3 /CN=localhost -addext extendedKeyUsage=clientAuth; refused 'not acceptable'
cp cert old; openssl ecparam -name prime256v1 -genkey -noout >key
version_3 /CN=localhost; refused 'not issued by a CA that this node trusts' old
version_1 /CN=localhost; refused 'not issued by a CA that this node trusts' old

printf '[ca]\ndefault_ca=a\n[a]\ndatabase=index\nserial=serial\nnew_certs_dir=.\ndefault_md=sha256\npolicy=p\n[p]\nCN=supplied\n' >ca.cnf
dated() { : >index; echo 01 >serial; openssl req -new -key key -subj /CN=localhost -out request
  openssl ca -batch -selfsign -notext -config ca.cnf -keyfile key -in request -startdate $1 -enddate $2 -out cert 2>>/tmp/log; }
dated 20010101000000Z 20020101000000Z; refused 'expired on 2002'
dated 20800101000000Z 20900101000000Z; refused 'not valid until 2080'
