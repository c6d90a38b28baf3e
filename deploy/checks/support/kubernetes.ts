import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { freePort } from '@gatehouse/servers';
import { until } from '@gatehouse/testing';
import { botFolder, writeFiles } from '../../../test/support/index.js';
import { fromConda, run, serve } from './programs.js';

/** Lets the server take an operator's kind. It does not know the kind's fields. */
const standIn = (group: string, version: string, kind: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

/** A real API server on loopback, with no nodes. Its default namespace warns of any pod that is not restricted. */
export async function startKubernetes() {
  const token = randomUUID();
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const folder = botFolder({ tokens: `${token},admin,1,system:masters\n`, key: String(key) });
  const [port, etcd, peer] = [
    await freePort(),
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
  ];
  const flags = (values: object) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

  await serve(
    await fromConda('etcd'),
    flags({
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    }),
    /ready to serve client requests/,
    { cwd: folder },
  );
  await serve(
    await fromConda('kubernetes-server', 'kube-apiserver'),
    flags({
      'etcd-servers': etcd,
      'cert-dir': 'certs',
      'token-auth-file': 'tokens',
      'service-account-key-file': 'key',
      'service-account-signing-key-file': 'key',
      'service-account-issuer': 'checks',
      'service-cluster-ip-range': '10.96.0.0/16',
      'endpoint-reconciler-type': 'none',
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
    }),
    /Serving securely/,
    { cwd: folder },
  );

  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': join(folder, 'certs/apiserver.crt') };
  writeFiles(folder, {
    kubeconfig: {
      'current-context': 'local',
      clusters: [{ name: 'local', cluster }],
      users: [{ name: 'admin', user: { token } }],
      contexts: [{ name: 'local', context: { cluster: 'local', user: 'admin' } }],
    },
  });
  const env = { HOME: folder, KUBECONFIG: join(folder, 'kubeconfig') };
  const [kubectlFile, helmFile] = [
    await fromConda('kubernetes-client', 'kubectl'),
    await fromConda('kubernetes-helm', 'helm'),
  ];
  const kubectl = (args: string[], input?: string) => run(kubectlFile, args, { env, input });
  const helm = (...args: string[]) => run(helmFile, args, { env });

  await until(() =>
    kubectl(['label', 'namespace', 'default', 'pod-security.kubernetes.io/warn=restricted']).catch(() => ''),
  );
  const items = [
    standIn('monitoring.coreos.com', 'v1', 'ServiceMonitor'),
    standIn('monitoring.coreos.com', 'v1', 'PrometheusRule'),
    standIn('keda.sh', 'v1alpha1', 'ScaledObject'),
  ];
  await kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  await kubectl(['wait', 'crd', '--all', '--for=condition=Established']);
  return { kubectl, helm };
}
