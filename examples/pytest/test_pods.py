"""pip install -r requirements.txt, and then: planeyard exec --nodes 1 -- pytest"""

import os

import pytest
from kubernetes import client, config, watch


@pytest.fixture(scope="session")
def api():
    # Without this, a bare "pytest" would use whatever cluster is current.
    assert "PLANEYARD_PLANE" in os.environ, "run these tests under planeyard exec"
    config.load_kube_config()
    return client.CoreV1Api()


def create_pod(api, name, annotations=None, **container):
    metadata = {"name": name, "annotations": annotations}
    spec = {"containers": [{"name": "app", "image": "nginx:1.29", **container}]}
    api.create_namespaced_pod("default", {"metadata": metadata, "spec": spec})


def wait_for(api, name, wanted):
    """Waits until the pod's container is "Ready", or waits with this reason."""
    selector = f"metadata.name={name}"
    for event in watch.Watch().stream(api.list_namespaced_pod, "default", field_selector=selector, timeout_seconds=60):
        for status in event["object"].status.container_statuses or []:
            if wanted == ("Ready" if status.ready else status.state.waiting and status.state.waiting.reason):
                return
    pytest.fail(f"{name} never got to {wanted}")


def test_a_pod_waits_for_its_secret(api):
    create_pod(api, "web", envFrom=[{"secretRef": {"name": "settings"}}])
    wait_for(api, "web", "CreateContainerConfigError")
    api.create_namespaced_secret("default", {"metadata": {"name": "settings"}})
    wait_for(api, "web", "Ready")


def test_a_crash_shows(api):
    create_pod(api, "broken", {"simulate.planeyard.dev/exit-code": "1"})
    wait_for(api, "broken", "CrashLoopBackOff")
