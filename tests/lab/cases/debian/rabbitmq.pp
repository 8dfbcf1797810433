# The provider makes a service resource of its own to stop the broker, and then replaces its cookie.
#: debian puppetlabs-rabbitmq
#: before mkdir -p /w/home/mnesia; printf OLD >/w/home/cookie
#: before printf '#!/bin/sh\necho "$1" >>/w/broker\n' >/etc/init.d/broker; chmod +x /etc/init.d/broker
rabbitmq_erlang_cookie { '/w/home/cookie':
  content        => 'HUNTERTWO',
  force          => true,
  rabbitmq_user  => 'daemon',
  rabbitmq_group => 'daemon',
  rabbitmq_home  => '/w/home',
  service_name   => 'broker',
}
