//! Every setting, once. This table drives puppet.conf, the flags, `config print` and the manual.
//!
//! An entry is `name: Kind = "default"`, and the comment above it is its text in poppet.conf(5). A
//! default may name other settings, as in puppet.conf. One that Puppet does not have also goes in
//! [`NOT_PUPPETS`].

use std::path::PathBuf;
use std::time::Duration;

use super::kinds::{
    ChecksumType, Endpoint, Facility, Interpreter, KeyType, Kind, Limit, Name, Niceness,
    Revocation, Size,
};
use super::release::Release;
use super::sources::Sources;
use crate::base::digest::Algorithm;
use crate::base::error::Result;
use crate::log::{Color, Level};

pub struct Definition {
    pub name: &'static str,
    /// [`BY_HOST`] when it depends on the host or its layout, [`BY_RELEASE`] when on the release.
    pub default: &'static str,
    pub is_flag: bool,
    pub is_path: bool,
    #[cfg(test)]
    pub doc: &'static str,
    /// Reads a value, and gives it back as `config print` shows it.
    pub normalize: fn(&str) -> Result<String>,
}

pub const BY_HOST: &str = "(by host)";
pub const BY_RELEASE: &str = "(by follow_puppet)";

macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $name:ident: $kind:ty = $default:expr;)*) => {
        #[expect(dead_code, reason = "some settings only feed the defaults of others")]
        #[derive(Clone)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $name: $kind,)*
            pub(super) sources: Sources,
        }

        pub const DEFINITIONS: &[Definition] = &[$(Definition {
            name: stringify!($name),
            default: $default,
            is_flag: <$kind as Kind>::IS_FLAG,
            is_path: <$kind as Kind>::IS_PATH,
            #[cfg(test)]
            doc: concat!($($doc),+).trim_ascii_start(),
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
    /// Ruby fact files, such as apache_version.rb, that a run may go without and not say so.
    accepted_missing_facts: Vec<String> = "";
    /// The lock that a run holds.
    agent_catalog_run_lockfile: PathBuf = "$statedir/agent_catalog_run.lock";
    /// While this file exists, the agent does not run.
    agent_disabled_lockfile: PathBuf = "$statedir/agent_disabled.lock";
    /// Whether packages that would be installed one after another go in one call of their tool.
    /// The tool may then choose other alternatives for their dependencies. See poppet-types(7).
    batch_packages: bool = "false";
    /// The SHA-256 digest that the first download of the CA bundle must have.
    ca_fingerprint: Option<String> = "";
    /// The CA's port.
    ca_port: u16 = "$serverport";
    /// How old the CA bundle may get before the CA is asked for a newer one.
    ca_refresh_interval: Limit = "1d";
    /// The CA. Unless this is set, it follows the choice from server_list.
    ca_server: Name = "$server";
    /// The directory of certificates.
    certdir: PathBuf = "$ssldir/certs";
    /// Which of the server's certificates are checked against the CRL: chain, leaf or false.
    certificate_revocation: Revocation = "chain";
    /// This node's name in its certificate. By default its fully qualified name, in lower case.
    certname: Name = BY_HOST;
    /// The list of the catalog's classes.
    classfile: PathBuf = "$statedir/classes.txt";
    /// The directory of the cached catalog.
    client_datadir: PathBuf = "$vardir/client_data";
    /// The local filebucket.
    clientbucketdir: PathBuf = "$vardir/clientbucket";
    /// Whether to ask the cloud's metadata service for facts.
    cloud_facts: bool = "false";
    /// Where the cloud's metadata service answers.
    cloud_metadata_url: String = "http://169.254.169.254";
    /// ansi or true: colour on a terminal, unless NO_COLOR is set. always: in a pipe too. false:
    /// never.
    color: Color = "ansi";
    /// The directory of puppet.conf.
    confdir: PathBuf = BY_HOST;
    /// The settings file.
    config: PathBuf = "$confdir/$config_file_name";
    /// The name of the settings file.
    config_file_name: String = "puppet.conf";
    /// The old name for both http_connect_timeout and http_read_timeout.
    configtimeout: Option<Duration> = "";
    /// How old the CRL may get before the CA is asked for a newer one.
    crl_refresh_interval: Limit = "1d";
    /// Attributes and extensions for the certificate request.
    csr_attributes: PathBuf = "$confdir/csr_attributes.yaml";
    /// Whether the agent detaches from the terminal.
    daemonize: bool = "true";
    /// Whether the schedules puppet, hourly, daily, weekly, monthly and never exist.
    default_schedules: bool = "true";
    /// The program for the command filebucket diff. If it is empty, or is diff and the host has
    /// none, poppet compares by itself, as it always does in a run.
    diff: String = "diff";
    /// The arguments for that program, with spaces between.
    diff_args: String = "-u";
    /// The digest for file content and filebuckets: sha256, sha384, sha512, sha224, md5 or sha1.
    digest_algorithm: Algorithm = "sha256";
    /// Other names for the certificate request, each as NAME, DNS:NAME or IP:ADDRESS.
    dns_alt_names: Vec<String> = "";
    /// The environment to ask for. The server may choose another.
    environment: Name = "production";
    /// Whether to log each resource as it starts, and how long it took.
    evaltrace: bool = "false";
    /// Whether the report leaves out resources that were already right. By default, only if
    /// follow_puppet is 8.
    exclude_unchanged_resources: bool = BY_RELEASE;
    /// How long an executable fact or a Ruby fact may take before it is ended and left out.
    external_fact_timeout: Limit = "30s";
    /// Directories of Ruby facts besides the synced ones, with colons between.
    factpath: String = "$vardir/lib/facter:$vardir/facts";
    /// Whose defaults and wording to use: 7, or 8 for Puppet 8 and OpenVox. With auto, the first
    /// run chooses, and keeps its choice in statedir. See poppet-differences(7).
    follow_puppet: Release = "auto";
    /// Whether to write the catalog's graphs as dot files.
    graph: bool = "false";
    /// The directory of the dot files.
    graphdir: PathBuf = "$statedir/graphs";
    /// This node's certificate.
    hostcert: PathBuf = "$certdir/$certname.pem";
    /// How long before it expires the certificate is renewed; 0 for never.
    hostcert_renewal_interval: Duration = "30d";
    /// The CA's revocation lists.
    hostcrl: PathBuf = "$ssldir/crl.pem";
    /// This node's certificate request.
    hostcsr: PathBuf = "$requestdir/$certname.pem";
    /// This node's private key.
    hostprivkey: PathBuf = "$privatekeydir/$certname.pem";
    /// This node's public key, which only ssl clean touches.
    hostpubkey: PathBuf = "$publickeydir/$certname.pem";
    /// How long a connection may take to open.
    http_connect_timeout: Limit = "2m";
    /// Whether to log each request and its status.
    http_debug: bool = "false";
    /// More headers for the server, each as NAME:VALUE.
    http_extra_headers: Vec<String> = "";
    /// How long a connection may be idle and still be used again. 0 makes a new one for each
    /// request.
    http_keepalive_timeout: Duration = "4s";
    /// The proxy. The variables https_proxy and http_proxy come first.
    http_proxy_host: Option<String> = "none";
    /// The password for the proxy.
    http_proxy_password: Option<String> = "none";
    /// The proxy's port.
    http_proxy_port: u16 = "3128";
    /// The user for the proxy.
    http_proxy_user: Option<String> = "none";
    /// How long a server may stay silent.
    http_read_timeout: Limit = "10m";
    /// The User-Agent header.
    http_user_agent: String = concat!("Puppet/8.10.0 poppet/", env!("CARGO_PKG_VERSION"));
    /// Whether to ask for a catalog even when facts.d or the plugins could not be synced.
    ignore_plugin_errors: bool = "false";
    /// Whether to apply resources whatever their schedules say.
    ignoreschedules: bool = "false";
    /// Whether the flat, older fact names are sent too. By default, only if follow_puppet is 7.
    include_legacy_facts: bool = BY_RELEASE;
    /// The kind of a new key: ec (P-256) or rsa, which needs the openssl command.
    key_type: KeyType = "ec";
    /// The bits in a new RSA key.
    keylength: u16 = "4096";
    /// The summary of the last run.
    lastrunfile: PathBuf = "$publicdir/last_run_summary.yaml";
    /// The report of the last run.
    lastrunreport: PathBuf = "$statedir/last_run_report.yaml";
    /// The default for plugindest.
    libdir: PathBuf = "$vardir/lib";
    /// Whether the daemon takes requests to run, on puppetport.
    listen: bool = "false";
    /// The certificate names that may start a run. By default, the configured servers.
    listen_allow: Vec<String> = "";
    /// The address to listen on. By default, all of them.
    bindaddress: Option<String> = "";
    /// The CA bundle.
    localcacert: PathBuf = "$certdir/ca.pem";
    /// Whether a source's password and cookie follow a redirect to another host.
    location_trusted: bool = "false";
    /// The lowest level that is logged.
    log_level: Level = "notice";
    /// Where the log goes: console, syslog (on Windows, eventlog), or a file. A name that ends in
    /// .jsonl gets JSON lines.
    logdest: Vec<String> = "";
    /// A directory for logs, for use in logdest.
    logdir: PathBuf = BY_HOST;
    /// The old name for serverport.
    masterport: u16 = "8140";
    /// How long to wait for a certificate in all.
    maxwaitforcert: Limit = "unlimited";
    /// How long to wait for another run in all.
    maxwaitforlock: Limit = "1m";
    /// Hosts and domains that are reached directly. The variable no_proxy comes first.
    no_proxy: Vec<String> = "localhost, 127.0.0.1";
    /// A fact whose value is the node's name.
    node_name_fact: Option<String> = "";
    /// The node's name in requests and reports.
    node_name_value: Name = "$certname";
    /// Whether to only report what would change.
    noop: bool = "false";
    /// Whether to run once and exit.
    onetime: bool = "false";
    /// How long a run waits, in all, for others to release the package database or the accounts.
    package_lock_timeout: Duration = "5m";
    /// The PATH of commands and of the path fact, in place of the inherited one. /usr/sbin and
    /// /sbin are added to either. The agent's own tools, prerun_command and external facts also
    /// get the system's other directories. As in Ruby, it has no effect in the section agent.
    path: Option<String> = "none";
    /// The daemon's pid file and lock.
    pidfile: PathBuf = "$rundir/agent.pid";
    /// Where pluginsync puts the plugins mount.
    plugindest: PathBuf = "$libdir";
    /// Where the server's external facts go.
    pluginfactdest: PathBuf = "$vardir/facts.d";
    /// Where the server's external facts come from.
    pluginfactsource: String = "puppet:///pluginfacts";
    /// Names that are not synced.
    pluginsignore: String = ".svn CVS .git .hg";
    /// Where the server's Ruby plugins are.
    pluginsource: String = "puppet:///plugins";
    /// Whether the plugins mount is synced even in a run that does not need Ruby.
    pluginsync: bool = "false";
    /// A command for after each run. If it fails, the run has failed.
    postrun_command: Option<String> = "";
    /// Whether Deferred values are resolved before the run, or each at its resource's turn. By
    /// default, before if follow_puppet is 7.
    preprocess_deferred: bool = BY_RELEASE;
    /// A command for before each run. If it fails, nothing is applied.
    prerun_command: Option<String> = "";
    /// The agent's niceness: a number, or high, normal, low or idle.
    priority: Option<Niceness> = "";
    /// The directory of private keys.
    privatekeydir: PathBuf = "$ssldir/private_keys";
    /// The directory of files that monitoring reads.
    publicdir: PathBuf = BY_HOST;
    /// The directory of public keys.
    publickeydir: PathBuf = "$ssldir/public_keys";
    /// The port for listen and kick.
    puppetport: u16 = "8139";
    /// Whether a run applies nothing if it lacks a Ruby fact that is not in accepted_missing_facts.
    refuse_missing_facts: bool = "false";
    /// Whether to send a report, and keep a copy.
    report: bool = "true";
    /// The port for reports.
    report_port: u16 = "$serverport";
    /// The server for reports. Unless this is set, it follows the choice from server_list.
    report_server: Name = "$server";
    /// How much room the reports that could not be sent may take while they wait; 0 keeps none.
    report_spool_size: Size = "8MB";
    /// The directory of certificate requests.
    requestdir: PathBuf = "$ssldir/certificate_requests";
    /// The list of the catalog's resources.
    resourcefile: PathBuf = "$statedir/resources.txt";
    /// Whether to send the facts again after the run.
    resubmit_facts: bool = "false";
    /// The Ruby that runs the site's own types, providers, facts and functions: auto, none, or the
    /// full path of one that has Puppet's library. See poppet-ruby(7).
    ruby: Interpreter = "auto";
    /// Built-in types that go to Ruby instead, as for a module that the site has patched.
    ruby_types: Vec<String> = "";
    /// The directory of the pid file.
    rundir: PathBuf = BY_HOST;
    /// The time from the start of one run to the start of the next.
    runinterval: Duration = "30m";
    /// How long a run may take before it is ended, with its command.
    runtimeout: Limit = "1h";
    /// The server, unless server_list is set.
    server: Name = "puppet";
    /// Servers to try in order, each as HOST or HOST:PORT.
    server_list: Vec<Endpoint> = "";
    /// How long each server in server_list or in an SRV record has to answer its probe.
    server_list_timeout: Limit = "5s";
    /// The server's port.
    serverport: u16 = "$masterport";
    /// Whether to log how a file's content changes.
    show_diff: bool = "false";
    /// Resources with any of these tags are skipped.
    skip_tags: Vec<String> = "";
    /// How much content of file sources is kept, to repair files with no server; 0 keeps none. The
    /// smallest files come first, and each counts as a multiple of 4kB.
    source_cache_size: Size = "5MB";
    /// Whether to wait a random time before the first run.
    splay: bool = "false";
    /// The longest that splay waits.
    splaylimit: Duration = "$runinterval";
    /// The domain of the SRV records, in full. By default, the host's.
    srv_domain: String = "";
    /// The lock held while the ssldir is changed.
    ssl_lockfile: PathBuf = "$ssldir/ssl.lock";
    /// More CA certificates for https file sources, as PEM.
    ssl_trust_store: Option<PathBuf> = "";
    /// The directory of keys and certificates.
    ssldir: PathBuf = BY_HOST;
    /// The directory of locks and state.
    statedir: PathBuf = "$vardir/state";
    /// When each resource was last checked, for schedules and audit.
    statefile: PathBuf = "$statedir/state.yaml";
    /// How long statefile remembers a resource that is no longer checked.
    statettl: Limit = "32d";
    /// Whether to refuse a catalog from any other environment.
    strict_environment_mode: bool = "false";
    /// Whether to print the run's metrics.
    summarize: bool = "false";
    /// The checksums that the server may choose from for a static catalog, the best first.
    supported_checksum_types: Vec<ChecksumType> = "sha256,sha384,sha512,sha224,md5";
    /// The facility for syslog.
    syslogfacility: Facility = "daemon";
    /// Only resources with one of these tags are applied.
    tags: Vec<String> = "";
    /// Whether a failed resource's error is followed by where it was declared.
    trace: bool = "false";
    /// The values last enforced, which tell drift from a new catalog.
    transactionstorefile: PathBuf = "$statedir/transactionstore.yaml";
    /// Short names for the OIDs in csr_attributes.
    trusted_oid_mapping_file: PathBuf = "$confdir/custom_trusted_oid_mapping.yaml";
    /// Whether to apply the cached catalog without asking for a new one.
    use_cached_catalog: bool = "false";
    /// Whether to start in the environment that the server chose last time.
    use_last_environment: bool = "true";
    /// Whether the servers in DNS's SRV records come before all that these settings name.
    use_srv_records: bool = "false";
    /// Whether to apply the cached catalog when no new one can be had.
    usecacheonfailure: bool = "true";
    /// The directory of caches and state.
    vardir: PathBuf = BY_HOST;
    /// How often to ask for a certificate that is not signed yet; 0 to give up. A single run waits
    /// only if this is given as a flag.
    waitforcert: Duration = "2m";
    /// How often to try again while another run holds the lock; 0 to give up.
    waitforlock: Duration = "0";
    /// Whether the daemon repairs a managed file as soon as it changes, and not only in its runs.
    watch: bool = "false";
    /// Whether to write classfile and resourcefile.
    write_catalog_summary: bool = "true";
}

/// Puppet's other settings, past and present, which mean nothing here: `name=default`, or a bare
/// name.
pub const IGNORED: &str = "\
     allow_duplicate_certs=false allow_pson_serialization=true always_retry_plugins=true \
     archive_files=false async_storeconfigs=false autoflush=true autosign basemodulepath \
     binder_config bucketdir=$vardir/bucket ca_name ca_ttl cacert cacrl cadir cakey capub \
     catalog_cache_terminus catalog_terminus cert_inventory ciphers \
     clientyamldir=$vardir/client_yaml code codedir config_version csrdir data_binding_terminus \
     default_file_terminus default_manifest deviceconfdir deviceconfig devicedir \
     disable_i18n=true disable_per_environment_manifest=false disable_warnings \
     document_all=false environment_data_provider environment_timeout \
     environmentpath=$codedir/environments external_nodes fact_name_length_soft_limit \
     fact_value_length_soft_limit factdest \
     facts_terminus factsource factsync=false fileserverconfig filetimeout forge_authorization \
     freeze_main=false group=puppet hiera_config=$confdir/hiera.yaml \
     ignorecache=false ignoremissingtypes=false ldapattrs ldapbase ldapclassattrs ldapparentattr \
     ldappassword ldapport ldapserver ldapssl=false ldapstackedattrs ldapstring ldaptls=false \
     ldapuser localconfig localedest=$vardir/locales localesource \
     manage_internal_file_permissions=true manifest max_deprecations max_errors max_warnings \
     maximum_uid merge_dependency_warnings=false mkusers=false module_groups module_repository \
     module_working_dir modulepath name named_curve=prime256v1 node_cache_terminus node_terminus \
     number_of_facts_soft_limit ordering parser passfile=$privatedir/password \
     payload_soft_limit preferred_serialization_format=json preview_outputdir \
     privatedir=$ssldir/private profile=false puppet_trace=false puppetdlog=$logdir/puppetd.log \
     report_configured_environmentpath=true report_include_system_store=false reportdir reports \
     reporturl rich_data=true route_file run_mode=agent serial server_datadir \
     settings_catalog=true \
     skip_logging_catalog_request_destination=false \
     signeddir sourceaddress ssl_client_header \
     ssl_client_verify_header static_catalogs=true storeconfigs=false storeconfigs_backend strict \
     strict_variables=false stringify_facts=false tasks=false \
     templatedir top_level_facts_soft_limit trusted_external_command \
     user=puppet vendormoduledir versioned_environment_dirs=false yamldir";

/// Ignored settings that would change what the agent does, and what happens instead.
pub const IGNORED_WITH_WARNING: [(&str, &str); 3] = [
    ("sourceaddress", "the routing table chooses the address"),
    ("ciphers", "it offers the ECDHE suites with AES-GCM and ChaCha20"),
    ("named_curve", "a new key is P-256"),
];

/// The settings that neither Puppet 7 nor Puppet 8 has as flags: poppet's own, and past ones.
pub const NOT_PUPPETS: &str = "\
     accepted_missing_facts archive_files async_storeconfigs batch_packages bindaddress \
     cloud_facts cloud_metadata_url configtimeout external_fact_timeout factdest factsource \
     factsync follow_puppet ignorecache listen listen_allow localconfig ordering \
     package_lock_timeout parser puppetport refuse_missing_facts report_spool_size ruby \
     ruby_types run_mode server_list_timeout source_cache_size stringify_facts templatedir watch";

pub const NEW_IN_PUPPET_8: &str = "\
     allow_pson_serialization ca_refresh_interval hostcert_renewal_interval \
     report_configured_environmentpath skip_logging_catalog_request_destination";
