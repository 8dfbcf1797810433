# With the release's own default, the report has unchanged resources on Puppet 7 and not on 8.
#: before sed -i /exclude_unchanged_resources/d /etc/puppet/puppet.conf; touch /w/right
#: between rm /w/made
file { ['/w/right', '/w/made']: ensure => file }
