# The provider's tools arrive during the run, and a deep ACL generates a resource for each file.
#: debian voxpupuli-posix-acl
#: packages acl
#: before mkdir /w/tree; touch /w/tree/a
#: inspect getfacl -p /w/tree /w/tree/a /w/report
posix_acl { '/w/tree': permission => ['user:daemon:r-x'], recursive => true, recursemode => deep, provider => posixacl }
posix_acl { '/w/report': permission => ['group:adm:r--', 'mask::r--'], provider => posixacl }
file { '/w/report': content => "report\n" }
package { 'acl': ensure => installed }
