# A PostgreSQL server with one database and one setting.
#: systemd
#: modules stdlib concat postgresql apt
#: packages postgresql
#: ignore /var/lib/postgresql/* /etc/ssl/*
#: inspect cd /; su postgres -c 'psql -Atc "select datname from pg_database order by 1"' 2>&1 || :
$version = $facts['os']['release']['major'] ? { '12' => '15', default => '17' }
class { 'postgresql::globals': version => $version }
class { 'postgresql::server': listen_addresses => '127.0.0.1' }
postgresql::server::db { 'shop': user => 'shop', password => postgresql::postgresql_password('shop', 'lab-only') }
postgresql::server::config_entry { 'work_mem': value => '16MB' }
