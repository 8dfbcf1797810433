# A collector merges fragments, and sets the content of a built-in file.
#: debian richardc-datacat
datacat { '/w/ports': template_body => "<%= @data['ports'].join(',') %> for <%= @data['owner'] %>\n", mode => '0640' }
~> exec { '/bin/sh -c "cat /w/ports >>/w/told"': refreshonly => true }
datacat_fragment { 'web': target => '/w/ports', order => '20', data => { ports => [80, 443], owner => 'ops' } }
datacat_fragment { 'ssh': target => '/w/ports', order => '10', data => { ports => [22] } }
