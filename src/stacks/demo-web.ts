import { type EnvStage, type Spread, Stack, WebApp, type k8s } from '../index';

export interface DemoWebProps {
  readonly host: string;
  readonly replicas: number;
  readonly spread?: Spread;
  readonly strategy?: k8s.DeploymentStrategy;
}

/** One web app behind an Ingress. */
export class DemoWeb extends Stack {
  constructor(stage: EnvStage, { host, ...scale }: DemoWebProps) {
    super(stage, 'demo-web');
    new WebApp(this, 'demo-web', {
      image: stage.image('registry.example.com/demo/web'),
      imagePullPolicy: 'IfNotPresent',
      port: 8080,
      expose: { host, ingressClassName: 'nginx' },
      resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '128Mi' } },
      readinessProbe: { path: '/', initialDelaySeconds: 5, periodSeconds: 10 },
      livenessProbe: { path: '/', initialDelaySeconds: 15, periodSeconds: 20 },
      drainSeconds: 10,
      terminationGracePeriodSeconds: 45,
      podSecurityContext: { runAsUser: 1000, fsGroup: 1000 },
      ...scale,
    });
  }
}
