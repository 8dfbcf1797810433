//! Every setting, once. This table drives puppet.conf, the flags, `config print` and the manual.

use std::path::PathBuf;
use std::time::Duration;

use super::kinds::{Endpoint, Facility, KeyType, Kind, Limit, Name, Niceness, Revocation};
use super::sources::Sources;
use crate::base::error::Result;
use crate::log::{Color, Level};

pub struct Definition {
    pub name: &'static str,
    /// [`BY_HOST`] when it depends on the host or its layout.
    pub default: &'static str,
    pub is_flag: bool,
    pub is_path: bool,
    #[cfg(test)]
    pub doc: &'static str,
    /// Reads a value, and gives it back as `config print` shows it.
    pub normalize: fn(&str) -> Result<String>,
}

pub const BY_HOST: &str = "(by host)";

macro_rules! settings {
    ($($name:ident: $kind:ty = $default:expr, $doc:literal;)*) => {
        #[expect(dead_code, reason = "some settings only feed the defaults of others")]
        #[derive(Clone)]
        pub struct Settings {
            $(#[doc = $doc] pub $name: $kind,)*
            pub(super) sources: Sources,
        }

        pub const DEFINITIONS: &[Definition] = &[$(Definition {
            name: stringify!($name),
            default: $default,
            is_flag: <$kind as Kind>::IS_FLAG,
            is_path: <$kind as Kind>::IS_PATH,
            #[cfg(test)]
            doc: $doc,
            normalize: <$kind as Kind>::normalize,
        },)*];

        impl Settings {
            pub(super) fn resolve(sources: Sources) -> Result<Self> {
                // Checked first, because an early return for each setting would add a tenth of a
                // megabyte of clean-up.
                sources.check_all()?;
                Ok(Self { $($name: sources.checked(stringify!($name)),)* sources })
            }
        }
    };
}

settings! {
    agent_catalog_run_lockfile: PathBuf = "$statedir/agent_catalog_run.lock", "The lock that a run holds.";
    agent_disabled_lockfile: PathBuf = "$statedir/agent_disabled.lock", "While this file exists, the agent does not run.";
    ca_fingerprint: Option<String> = "", "The SHA-256 digest that the first download of the CA bundle must have.";
    ca_port: u16 = "$serverport", "The CA's port.";
    ca_refresh_interval: Limit = "1d", "How old the CA bundle may get before the CA is asked for a newer one.";
    ca_server: Name = "$server", "The CA. Unless this is set, it follows the choice from server_list.";
    certdir: PathBuf = "$ssldir/certs", "The directory of certificates.";
    certificate_revocation: Revocation = "chain", "Which of the server's certificates are checked against the CRL: chain, leaf or false.";
    certname: Name = BY_HOST, "This node's name in its certificate. By default its fully qualified name, in lower case.";
    classfile: PathBuf = "$statedir/classes.txt", "The list of the catalog's classes.";
    client_datadir: PathBuf = "$vardir/client_data", "The directory of the cached catalog.";
    clientbucketdir: PathBuf = "$vardir/clientbucket", "The local filebucket.";
    cloud_facts: bool = "false", "Whether to ask the cloud's metadata service for facts.";
    cloud_metadata_url: String = "http://169.254.169.254", "Where the cloud's metadata service answers.";
    color: Color = "ansi", "ansi or true: colour on a terminal, unless NO_COLOR is set. always: in a pipe too. false: never.";
    confdir: PathBuf = BY_HOST, "The directory of puppet.conf.";
    config: PathBuf = "$confdir/$config_file_name", "The settings file.";
    config_file_name: String = "puppet.conf", "The name of the settings file.";
    configtimeout: Option<Duration> = "", "The old name for both http_connect_timeout and http_read_timeout.";
    crl_refresh_interval: Limit = "1d", "How old the CRL may get before the CA is asked for a newer one.";
    csr_attributes: PathBuf = "$confdir/csr_attributes.yaml", "Attributes and extensions for the certificate request.";
    daemonize: bool = "true", "Whether the agent detaches from the terminal.";
    default_schedules: bool = "true", "Whether the schedules puppet, hourly, daily, weekly, monthly and never exist.";
    digest_algorithm: crate::base::digest::Algorithm = "sha256", "The digest for file content and filebuckets.";
    dns_alt_names: Vec<String> = "", "Other names for the certificate request, each as NAME, DNS:NAME or IP:ADDRESS.";
    environment: Name = "production", "The environment to ask for. The server may choose another.";
    evaltrace: bool = "false", "Whether to log each resource as it starts, and how long it took.";
    exclude_unchanged_resources: bool = "false", "Whether the report leaves out resources that were already right.";
    external_fact_timeout: Limit = "30s", "How long an executable fact may take before it is ended and left out.";
    graph: bool = "false", "Whether to write the catalog's graphs as dot files.";
    graphdir: PathBuf = "$statedir/graphs", "The directory of the dot files.";
    hostcert: PathBuf = "$certdir/$certname.pem", "This node's certificate.";
    hostcert_renewal_interval: Duration = "30d", "How long before it expires the certificate is renewed; 0 for never.";
    hostcrl: PathBuf = "$ssldir/crl.pem", "The CA's revocation lists.";
    hostcsr: PathBuf = "$requestdir/$certname.pem", "This node's certificate request.";
    hostprivkey: PathBuf = "$privatekeydir/$certname.pem", "This node's private key.";
    hostpubkey: PathBuf = "$publickeydir/$certname.pem", "This node's public key, which only ssl clean touches.";
    http_connect_timeout: Limit = "2m", "How long a connection may take to open.";
    http_debug: bool = "false", "Whether to log each request and its status.";
    http_extra_headers: Vec<String> = "", "More headers for the server, each as NAME:VALUE.";
    http_proxy_host: Option<String> = "none", "The proxy. The variables https_proxy and http_proxy come first.";
    http_proxy_password: Option<String> = "none", "The password for the proxy.";
    http_proxy_port: u16 = "3128", "The proxy's port.";
    http_proxy_user: Option<String> = "none", "The user for the proxy.";
    http_read_timeout: Limit = "10m", "How long a server may stay silent.";
    http_user_agent: String = concat!("Puppet/8.10.0 poppet/", env!("CARGO_PKG_VERSION")), "The User-Agent header.";
    ignore_plugin_errors: bool = "false", "Whether to ask for a catalog even when facts.d could not be synced.";
    ignoreschedules: bool = "false", "Whether to apply resources whatever their schedules say.";
    include_legacy_facts: bool = "true", "Whether the flat, older fact names are sent too.";
    key_type: KeyType = "ec", "The kind of a new key: ec (P-256) or rsa, which needs the openssl command.";
    keylength: u16 = "4096", "The bits in a new RSA key.";
    lastrunfile: PathBuf = "$publicdir/last_run_summary.yaml", "The summary of the last run.";
    lastrunreport: PathBuf = "$statedir/last_run_report.yaml", "The report of the last run.";
    libdir: PathBuf = "$vardir/lib", "The default for plugindest.";
    listen: bool = "false", "Whether the daemon takes requests to run, on puppetport.";
    listen_allow: Vec<String> = "", "The certificate names that may start a run. By default, the configured servers.";
    bindaddress: Option<String> = "", "The address to listen on. By default, all of them.";
    localcacert: PathBuf = "$certdir/ca.pem", "The CA bundle.";
    log_level: Level = "notice", "The lowest level that is logged.";
    logdest: Vec<String> = "", "Where the log goes: console, syslog (on Windows, eventlog), or a file. A name that ends in .jsonl gets JSON lines.";
    logdir: PathBuf = BY_HOST, "A directory for logs, for use in logdest.";
    masterport: u16 = "8140", "The old name for serverport.";
    maxwaitforcert: Limit = "unlimited", "How long to wait for a certificate in all.";
    maxwaitforlock: Limit = "1m", "How long to wait for another run in all.";
    no_proxy: Vec<String> = "localhost, 127.0.0.1", "Hosts and domains that are reached directly. The variable no_proxy comes first.";
    node_name_fact: Option<String> = "", "A fact whose value is the node's name.";
    node_name_value: Name = "$certname", "The node's name in requests and reports.";
    noop: bool = "false", "Whether to only report what would change.";
    onetime: bool = "false", "Whether to run once and exit.";
    package_lock_timeout: Duration = "5m", "How long to wait for another process to release the package database.";
    pidfile: PathBuf = "$rundir/agent.pid", "The daemon's pid file and lock.";
    plugindest: PathBuf = "$libdir", "Where pluginsync puts the plugins mount.";
    pluginfactdest: PathBuf = "$vardir/facts.d", "Where the server's external facts go.";
    pluginfactsource: String = "puppet:///pluginfacts", "Where the server's external facts come from.";
    pluginsignore: String = ".svn CVS .git .hg", "Names that are not synced.";
    pluginsource: String = "puppet:///plugins", "Where the server's Ruby plugins are.";
    pluginsync: bool = "false", "Whether the plugins mount is synced too. poppet never runs what is in it.";
    postrun_command: Option<String> = "", "A command for after each run. If it fails, the run has failed.";
    preprocess_deferred: bool = "true", "Whether Deferred values are resolved before the run, or each at its resource's turn.";
    prerun_command: Option<String> = "", "A command for before each run. If it fails, nothing is applied.";
    priority: Option<Niceness> = "", "The agent's niceness: a number, or high, normal, low or idle.";
    privatekeydir: PathBuf = "$ssldir/private_keys", "The directory of private keys.";
    publicdir: PathBuf = BY_HOST, "The directory of files that monitoring reads.";
    publickeydir: PathBuf = "$ssldir/public_keys", "The directory of public keys.";
    puppetport: u16 = "8139", "The port for listen and kick.";
    report: bool = "true", "Whether to send a report, and keep a copy.";
    report_port: u16 = "$serverport", "The port for reports.";
    report_server: Name = "$server", "The server for reports. Unless this is set, it follows the choice from server_list.";
    requestdir: PathBuf = "$ssldir/certificate_requests", "The directory of certificate requests.";
    resourcefile: PathBuf = "$statedir/resources.txt", "The list of the catalog's resources.";
    resubmit_facts: bool = "false", "Whether to send the facts again after the run.";
    rundir: PathBuf = BY_HOST, "The directory of the pid file.";
    runinterval: Duration = "30m", "The time from the start of one run to the start of the next.";
    runtimeout: Limit = "1h", "How long a run may take before it is ended, with its command.";
    server: Name = "puppet", "The server, unless server_list is set.";
    server_list: Vec<Endpoint> = "", "Servers to try in order, each as HOST or HOST:PORT.";
    server_list_timeout: Limit = "5s", "How long each server in server_list has to answer its probe.";
    serverport: u16 = "$masterport", "The server's port.";
    show_diff: bool = "false", "Whether to log how a file's content changes.";
    skip_tags: Vec<String> = "", "Resources with any of these tags are skipped.";
    splay: bool = "false", "Whether to wait a random time before the first run.";
    splaylimit: Duration = "$runinterval", "The longest that splay waits.";
    ssl_lockfile: PathBuf = "$ssldir/ssl.lock", "The lock held while the ssldir is changed.";
    ssl_trust_store: Option<PathBuf> = "", "More CA certificates for https file sources, as PEM.";
    ssldir: PathBuf = BY_HOST, "The directory of keys and certificates.";
    statedir: PathBuf = "$vardir/state", "The directory of locks and state.";
    statefile: PathBuf = "$statedir/state.yaml", "When each resource was last checked, for schedules and audit.";
    statettl: Limit = "32d", "How long statefile remembers a resource that is no longer checked.";
    strict_environment_mode: bool = "false", "Whether to refuse a catalog from any other environment.";
    summarize: bool = "false", "Whether to print the run's metrics.";
    syslogfacility: Facility = "daemon", "The facility for syslog.";
    tags: Vec<String> = "", "Only resources with one of these tags are applied.";
    trace: bool = "false", "Whether a failed resource's error is followed by where it was declared.";
    transactionstorefile: PathBuf = "$statedir/transactionstore.yaml", "The values last enforced, which tell drift from a new catalog.";
    trusted_oid_mapping_file: PathBuf = "$confdir/custom_trusted_oid_mapping.yaml", "Short names for the OIDs in csr_attributes.";
    use_cached_catalog: bool = "false", "Whether to apply the cached catalog without asking for a new one.";
    use_last_environment: bool = "true", "Whether to start in the environment that the server chose last time.";
    usecacheonfailure: bool = "true", "Whether to apply the cached catalog when no new one can be had.";
    vardir: PathBuf = BY_HOST, "The directory of caches and state.";
    waitforcert: Duration = "2m", "How often to ask for a certificate that is not signed yet; 0 to give up. A single run waits only if this is given as a flag.";
    waitforlock: Duration = "0", "How often to try again while another run holds the lock; 0 to give up.";
    write_catalog_summary: bool = "true", "Whether to write classfile and resourcefile.";
}

/// Puppet's other settings, past and present, which mean nothing here: `name=default`, or a bare
/// name.
pub const IGNORED: &str = "allow_duplicate_certs=false allow_pson_serialization=true always_retry_plugins=true \
     archive_files=false async_storeconfigs=false autoflush=true autosign basemodulepath \
     binder_config bucketdir=$vardir/bucket ca_name ca_ttl cacert cacrl cadir cakey capub \
     catalog_cache_terminus catalog_terminus cert_inventory ciphers \
     clientyamldir=$vardir/client_yaml code codedir config_version csrdir data_binding_terminus \
     default_file_terminus default_manifest deviceconfdir deviceconfig devicedir diff=diff \
     diff_args=-u disable_i18n=true disable_per_environment_manifest=false disable_warnings \
     document_all=false environment_data_provider environment_timeout \
     environmentpath=$codedir/environments external_nodes fact_name_length_soft_limit \
     fact_value_length_soft_limit factdest factpath=$vardir/lib/facter:$vardir/facts \
     facts_terminus factsource factsync=false fileserverconfig filetimeout forge_authorization \
     freeze_main=false group=puppet hiera_config=$confdir/hiera.yaml http_keepalive_timeout \
     ignorecache=false ignoremissingtypes=false ldapattrs ldapbase ldapclassattrs ldapparentattr \
     ldappassword ldapport ldapserver ldapssl=false ldapstackedattrs ldapstring ldaptls=false \
     ldapuser localconfig localedest=$vardir/locales localesource location_trusted=false \
     manage_internal_file_permissions=true manifest max_deprecations max_errors max_warnings \
     maximum_uid merge_dependency_warnings=false mkusers=false module_groups module_repository \
     module_working_dir modulepath name named_curve=prime256v1 node_cache_terminus node_terminus \
     number_of_facts_soft_limit ordering parser passfile=$privatedir/password path \
     payload_soft_limit preferred_serialization_format=json preview_outputdir \
     privatedir=$ssldir/private profile=false puppet_trace=false puppetdlog=$logdir/puppetd.log \
     report_configured_environmentpath=true report_include_system_store=false reportdir reports \
     reporturl rich_data=true route_file run_mode=agent serial server_datadir \
     settings_catalog=true signeddir sourceaddress srv_domain ssl_client_header \
     ssl_client_verify_header static_catalogs=true storeconfigs=false storeconfigs_backend strict \
     strict_variables=false stringify_facts=false supported_checksum_types tasks=false \
     templatedir top_level_facts_soft_limit trusted_external_command use_srv_records=false \
     user=puppet vendormoduledir versioned_environment_dirs=false yamldir";

/// Ignored settings that would change what the agent does, and what happens instead.
pub const IGNORED_WITH_WARNING: [(&str, &str); 4] = [
    ("use_srv_records", "it uses server or server_list"),
    ("sourceaddress", "the routing table chooses the address"),
    ("ciphers", "it offers the ECDHE suites with AES-GCM and ChaCha20"),
    ("named_curve", "a new key is P-256"),
];
