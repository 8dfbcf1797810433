# Puppet 7.23 audits a time with its fraction, and Puppet 8 as text in whole seconds.
#: before touch -d @1000000000.5 /w/later /w/within
#: between touch -d @1000000001.25 /w/later; touch -d @1000000000.75 /w/within
file { ['/w/later', '/w/within']: audit => mtime }
