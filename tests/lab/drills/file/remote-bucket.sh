# What goes to the server's filebucket comes back by its checksum.
#: manifest filebucket { 'main': path => false }
#: manifest file { '/w/odd name %é': content => 'new', backup => 'main' }
#: manifest file { '/w/restored': content => Deferred('file', ['/w/sum']), backup => 'main' }
head -c 3M /dev/urandom >/w/original; cp /w/original '/w/odd name %é'
printf '{sha256}%s' "$(sha256sum </w/original | cut -d' ' -f1)" >/w/sum
run 2
cmp /w/original /w/restored || fail "the content did not come back"
[[ $(cat '/w/odd name %é') == new ]] || fail "the file was not replaced"
[[ -z $(find $cache -size +2M) ]] || fail "the content went to a local bucket"
