# Each kind of key and signature, in each place, works or is named with its owner, and never costs the node its identity.
mkdir -p /tmp/pki/puppet-ca/v1/{certificate,certificate_revocation_list}; cd /tmp/pki || exit 1
cat >serve.py <<'P'
import http.server as h, ssl
class S(h.HTTPServer):
    def get_request(s):
        c = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); c.set_ciphers('ALL:@SECLEVEL=0'); c.load_cert_chain('server.pem', 'server.key')
        c.maximum_version = ssl.TLSVersion[open('version').read().strip()]
        a, b = s.socket.accept(); return c.wrap_socket(a, server_side=True), b
S(('127.0.0.1', 9443), h.SimpleHTTPRequestHandler).serve_forever()
P
setsid -f /usr/bin/python3 serve.py &>/dev/null; await_port 9443
echo TLSv1_3 >version; echo hi >f; : >index; echo 01 >number
printf '[ca]\ndefault_ca=a\n[a]\ndatabase=index\ncrlnumber=number\ndefault_crl_days=9\n' >ca.cnf
echo '{"resources": [{"type": "File", "title": "/w/a", "parameters": {"source": "https://localhost:9443/f"}}]}' >catalog.json

key() { case $1 in
    rsa*) openssl genrsa "${1#rsa}" ;;
    ed*) openssl genpkey -algorithm "$1" ;;
    *) openssl ecparam -name "$1" -genkey -noout ;;
  esac; }
# issue NAME CN KEY DIGEST ISSUER EXTENSION
issue() { key "$3" >$1.key; openssl req -new -key $1.key -subj "/CN=$2" | openssl x509 -req -days 99 -$4 -CA $5.pem -CAkey $5.key -extfile <(echo "$6") -out $1.pem; }
# make_all [PLACE=VALUE...]: a root, a CA under it, their CRLs, a server and this node
make_all() { local root_key=prime256v1 ca_key=prime256v1 server_key=prime256v1 node_key=prime256v1 ca=sha256 server=sha256 own=sha256 crl=sha256 "$@"
  key $root_key >root.key; openssl req -x509 -key root.key -subj /CN=root -out root.pem
  issue ca inner $ca_key $ca root basicConstraints=CA:TRUE
  issue server localhost $server_key $server ca subjectAltName=DNS:localhost; cat ca.pem >>server.pem
  issue node $node $node_key $own ca basicConstraints=CA:FALSE
  cat ca.pem root.pem >puppet-ca/v1/certificate/ca; cp node.pem puppet-ca/v1/certificate/$node
  for it in ca root; do openssl ca -gencrl -config ca.cnf -md $crl -cert $it.pem -keyfile $it.key; done >puppet-ca/v1/certificate_revocation_list/ca
} 2>>/tmp/openssl
fresh() { rm -rf ssl; install -D node.key ssl/private_keys/$node.pem; }
enrolled() { fresh; install -D node.pem ssl/certs/$node.pem; cp puppet-ca/v1/certificate/ca ssl/certs/ca.pem; cp puppet-ca/v1/certificate_revocation_list/ca ssl/crl.pem; }
attempt() { local flags=(--ssldir /tmp/pki/ssl --serverport 9443)
  case $1 in
    bootstrap) fresh; puppet ssl bootstrap --waitforcert 0 "${flags[@]}" ;;
    verify) enrolled; puppet ssl verify "${flags[@]}" ;;
    # This server has no catalogs, which shows once the handshake has worked.
    agent) enrolled; puppet agent --test "${flags[@]}" >said 2>&1; cat said; grep -q 'retrieve catalog.*Error 501' said ;;
    source) rm -rf ssl /w/a; puppet apply --catalog catalog.json --ssl_trust_store $PWD/root.pem "${flags[@]}"; [[ -s /w/a ]] ;;
  esac >out 2>&1; }
# try 'PLACE=VALUE...' 'WHAT FAILS' WORDS
try() { make_all $1
  for what in bootstrap verify agent source; do
    attempt $what; local code=$?; cat out >>/tmp/log
    if [[ $2 != *$what* ]]; then ((code == 0)) || fail "$1: $what failed: $(cat out)"; continue; fi
    ((code != 0)) || fail "$1: $what worked"
    grep -qE "$3" out || fail "$1: $what does not say \"$3\": $(cat out)"
    [[ $1 == node_key* ]] || ! grep -q 'ssl clean' out || fail "$1: $what advises to discard the node's identity"
  done; }

all='bootstrap verify agent source' peers='bootstrap agent source' ours='bootstrap verify agent'
try 'root_key=secp384r1 ca_key=rsa2048 ca=sha384 server=sha512 server_key=ed25519 node_key=rsa3072' ''
try root_key=secp521r1 "$all" "key of the CA's certificate 'CN=root' is P-521"
try ca_key=secp521r1 "$all" "key of the CA's certificate 'CN=inner' is P-521"
try ca_key=rsa1024 "$all" "key of the CA's certificate 'CN=inner' is RSA of 1024 bits"
try ca=sha512 "$all" "the CA's certificate 'CN=inner' is signed by ECDSA with SHA-512"
try 'root_key=rsa2048 ca=sha1' "$all" "the CA's certificate 'CN=inner' is signed by RSA with SHA-1"
try server=sha512 "$peers" "the (server|source)'s certificate 'CN=localhost' is signed by ECDSA with SHA-512"
try server=sha1 "$peers" "the (server|source)'s certificate 'CN=localhost' is signed by ECDSA with SHA-1"
try own=sha512 "$ours" "this node's certificate 'CN=$node' is signed by ECDSA with SHA-512"
try crl=sha512 "$ours" "the CRL of the CA 'CN=(inner|root)' is signed by ECDSA with SHA-512"
try node_key=secp521r1 "$ours" "this node's key is P-521"
try node_key=rsa2560 "$ours" "this node's key is RSA of 2560 bits"
try node_key=ed448 "$ours" "this node's key is Ed448"
for version in TLSv1_3 TLSv1_2; do
  echo $version >version
  try server_key=secp521r1 "$peers" "key of the (server|source)'s certificate 'CN=localhost' is P-521"
  try server_key=ed448 "$peers" "key of the (server|source)'s certificate 'CN=localhost' is Ed448"
  try server_key=rsa1024 "$peers" "key of the (server|source)'s certificate 'CN=localhost' is RSA of 1024 bits"
done

make_all ca=sha256; rm -r ssl puppet-ca/v1/certificate/$node
puppet ssl bootstrap --waitforcert 0 --ssldir /tmp/pki/ssl --serverport 9443 --key_type rsa --keylength 8192 >>/tmp/log 2>&1
logged 'RSA of 8192 bits.*set keylength' || fail "a keylength that cannot work is not named"
