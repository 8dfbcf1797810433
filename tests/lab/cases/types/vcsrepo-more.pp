#: modules vcsrepo
#: before export GIT_{AUTHOR,COMMITTER}_{NAME=lab,EMAIL=lab@lab.test,DATE=2020-01-01T00:00:00Z}; git init -qb main /tmp/origin; cd /tmp/origin; echo 1 >f; git add f; git commit -qm one; git tag -am v1 v1
#: before git checkout -qb side; echo side >f; git commit -qam side; git checkout -q main; cp -a /tmp/origin /tmp/theirs; chown -R daemon /tmp/theirs
#: before mkdir /w/{forced,occupied,home}; touch /w/{forced,occupied}/x; chown daemon /w/home; git clone -q /tmp/origin /w/switched
#: between export GIT_{AUTHOR,COMMITTER}_{NAME=lab,EMAIL=lab@lab.test,DATE=2020-01-02T00:00:00Z}; cd /tmp/origin; echo 2 >f; git commit -qam two; git -C /w/tag checkout -q side
#: ignore */.git/* /w/bare/*
#: inspect for r in bare side tag shallow remotes switched stays; do git -C /w/$r log --format=%s; git -C /w/$r branch; git -C /w/$r remote -v; done; cat /w/owned/.git/info/exclude; find /w/owned ! -user daemon
#: fails Vcsrepo[/w/occupied] is not empty|non-repository at path|exists and is not the desired repository
Vcsrepo { ensure => present, provider => git, source => '/tmp/origin' }
vcsrepo { '/w/bare': ensure => bare }
vcsrepo { '/w/side': revision => 'side', remote => 'up' }
vcsrepo { '/w/tag': revision => 'v1' }
vcsrepo { '/w/shallow': source => 'file:///tmp/origin', depth => 1, branch => 'side' }
vcsrepo { '/w/remotes': source => { 'origin' => '/tmp/origin', 'other' => 'file:///tmp/origin' } }
vcsrepo { '/w/switched': ensure => latest, revision => 'side' }
vcsrepo { '/w/stays': revision => 'main' }
vcsrepo { '/w/owned': source => 'file:///tmp/origin', owner => 'daemon', group => 'daemon', excludes => ['*.log', 'tmp'] }
vcsrepo { '/w/home/mine': source => '/tmp/theirs', user => 'daemon' }
vcsrepo { '/w/fresh': source => undef }
vcsrepo { '/w/forced': force => true }
vcsrepo { '/w/occupied': }
