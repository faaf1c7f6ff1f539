"""Guests, their disks and snapshots, volumes, and clusters."""

from audit.guard.rule import Rule, call

_VBOX = "vboxmanage"
_DISKS = "*unused[0-9]*"
_ATTACHED_DISKS = "*scsi[0-9]*|*virtio[0-9]*|*sata[0-9]*|*ide[0-9]*|*efidisk0*|*tpmstate0*|*mp[0-9]*"
_FORCED = "--force|-force|--force=1|--force=true"
_NOT_FORCED = "--force=0|--force=false"

RULES = (
    Rule(
        "guest-rollback",
        "replaces a guest's disks with an earlier state",
        [
            call("qm|pct", "rol*"),
            call("qmrestore", "", _FORCED, unless=_NOT_FORCED),
            call("qm|pct", "restore|create", _FORCED, unless=_NOT_FORCED),
            call("virsh", "snapshot-revert"),
            call("lxc|incus|multipass", "restore"),
            call("lxc|incus|vagrant", "snapshot restore"),
            call("lxc|incus", "rebuild"),
            call(_VBOX, "snapshot * restore|restorecurrent"),
            call("govc", "snapshot.revert"),
            call("vim-cmd", "vmsvc/snapshot.revert"),
            call("xe", "snapshot-revert"),
            call("qemu-img", "snapshot", "-a"),
            call("restore-vmsnapshot|restore-vmcheckpoint"),
        ],
    ),
    Rule(
        "guest-delete",
        "deletes a guest, or one of its disks or snapshots",
        [
            call("qm|pct", "delsnap*"),
            call("qm", "unlink"),
            call("qm", "disk unlink"),
            call("qm|pct", "set", "--delete|-delete", _DISKS),
            call("qm|pct", "set", "--delete|-delete", _ATTACHED_DISKS, _FORCED),
            call("pvesh", "set */config", "--delete|-delete", _DISKS),
            call("lxc|incus", "delete|rm"),
            call("lxc|incus", "snapshot|storage|project delete|rm"),
            call("lxc|incus", "storage volume|bucket delete|rm"),
            call("lxc-destroy|remove-vm|remove-vmsnapshot|remove-vmcheckpoint"),
            call("virsh", "vol-delete|vol-wipe|pool-delete|snapshot-delete"),
            call("virsh", "undefine", "--storage|--wipe-storage"),
            call(_VBOX, "unregistervm|closemedium", "--delete*"),
            call(_VBOX, "snapshot * delete"),
            call("govc", "vm.destroy|datastore.rm|datastore.remove|snapshot.remove|disk.rm"),
            call("vim-cmd", "vmsvc/destroy|vmsvc/snapshot.remove*"),
            call("vmkfstools", "", "-U|--deletevirtualdisk"),
            call("vmrun|prlctl|vzctl", "deleteVM|deleteSnapshot|delete|destroy"),
            call("xe", "vm-uninstall|vm-destroy|vdi-destroy|sr-destroy|snapshot-uninstall|snapshot-destroy"),
            call("vagrant", "destroy"),
            call("multipass", "purge"),
            call("multipass", "delete", "-p|--purge"),
            call("machinectl", "remove"),
            call("wsl", "", "--unregister"),
        ],
    ),
    Rule(
        "volume-delete",
        "deletes a volume, cuts it short or rolls it back",
        [
            call("zfs", "rollback"),
            call("zfs", "receive|recv", "-F", unless="-n"),
            call("syncoid", "", "--force-delete"),
            call("pvesm", "free|remove"),
            call("rbd", "rm|remove"),
            call("rbd", "snap|trash rm|remove|purge|rollback|revert"),
            call("rbd|qemu-img", "resize", "--allow-shrink|--shrink"),
            call("ceph", "fs subvolume|subvolumegroup rm"),
            call("radosgw-admin", "", "--purge-objects|--purge-data"),
            call("btrfs", "su* del*"),
            call("gluster", "volume|snapshot delete"),
            call("linstor", "resource-definition|rd|volume-definition|vd delete|d"),
            call("stratis", "pool|filesystem|fs destroy"),
            call("lvreduce", unless="-r|--resizefs|-t|--test"),
            call("lvresize", "", "-[0-9]*", unless="-r|--resizefs|-t|--test"),
            call("lvconvert", "", "--merge|--mergesnapshot"),
            call("cryptsetup", "luksKillSlot|luksRemoveKey"),
        ],
    ),
    Rule(
        "cluster-leave",
        "takes a node out of its cluster, or resets it",
        [
            call("pvecm", "delnode"),
            call("lxc|incus", "cluster remove|rm"),
            call("kubeadm|talosctl|k0s|microk8s", "reset"),
            call("k3s-uninstall.sh|k3s-agent-uninstall.sh|rke2-uninstall.sh"),
            call("k3s|rke2", "server", "--cluster-reset"),
            call("etcdctl", "member remove"),
            call("pcs", "cluster destroy"),
            call("xe", "pool-eject"),
        ],
    ),
)
