use super::*;
use crate::facts::testing::{Sample, check_samples};
use crate::facts::{hardware, legacy};

fn facts_of(root: &Root, release: Release) -> Value {
    Value::hash(facts(root, &hardware::dmi(root), release))
}

#[test]
fn each_platform_is_named_as_facter_names_it() {
    check_samples("platforms.txt", |root| facts_of(root, Release::Puppet8));
}

#[test]
fn a_container_comes_before_the_machine_under_it() {
    assert_eq!(
        Value::compact(facts_of(&Root::fixture("server"), Release::Puppet7).entries().to_vec())
            .to_string(),
        "{'virtual' => 'docker', 'is_virtual' => true, 'hypervisors' => {'docker' => {'id' => \
         'abc123'}, 'kvm' => {}}}"
    );
}

#[test]
fn puppet_7_passes_over_an_unknown_container_manager() {
    for (manager, name) in
        [("lab", "physical"), ("docker", "docker"), ("lxc-libvirt", "lxc"), ("crio", "crio")]
    {
        let sample = Sample::new(&format!("/proc/1/environ|container={manager}\\0"));
        assert_eq!(facts_of(&sample.root, Release::Puppet7).get("virtual").to_string(), name);
    }
}

#[test]
fn a_control_domain_lists_its_guests() {
    let sample = Sample::new(
        "/dev/xen/evtchn|
         /usr/sbin/xl|Name       ID   Mem VCPUs State   Time(s)
         /usr/sbin/xl|Domain-0    0  4096     4 r-----    100.1
         /usr/sbin/xl|web         1  1024     1 -b----     10.2
         /usr/sbin/xl|db          2  1024     1 -b----     10.3",
    );
    let facts = facts_of(&sample.root, Release::Puppet8);
    assert_eq!(facts.dig("xen.domains").to_string(), "['web', 'db']");
    assert_eq!(Value::hash(legacy::derive(&facts)).get("xendomains").to_string(), "web,db");
}

#[test]
fn the_firmware_tells_the_hypervisors_version() {
    let sample = Sample::new(r"/sys/firmware/dmi/tables/DMI|x\0vboxVer_7.1.6\0vboxRev_167084\0");
    assert_eq!(
        tools::virtualbox_details(&sample.root).to_string(),
        "{'revision' => '167084', 'version' => '7.1.6'}"
    );
    let table = sample.root.path("/sys/firmware/dmi/tables/DMI");
    std::fs::write(table, [0, 24, 0, 0, 1, 2, 0x52, 0xea, 3]).unwrap();
    assert_eq!(tools::vmware_details(&sample.root).to_string(), "{'version' => 'ESXi 6.7'}");
}
