export type * as k8s from './k8s/types';

export type { ArgoCdOptions, ArgoCdRepository } from './argocd/application';
export type { Cluster, Platform } from './assembly/assembly';
export type { HookImages } from './hooks/settings';
export type { KindDefinition, RelatedObject } from './kinds/kind';

export { App, type AppProps, type RenderResult, type RenderedObject } from './core/app';
export type {
  ContainerProps,
  Env,
  Mount,
  Probe,
  VolumeSource,
  EnvValueLike,
  HttpProbe,
  Removable,
  SidecarProps,
  StringMap,
} from './core/container-props';
export type { Transform } from './core/draft';
export { EnvStage, type EnvStageProps, type ImageOptions } from './core/env-stage';
export { type KeyRef, type ObjectRef, existingConfig, existingSecret, type ExistingData } from './core/existing';
export type { Finding } from './core/findings/findings';
export type { GatewayRef } from './core/gateway';
export { movedFrom } from './core/moves';
export { problem, suppress, warn } from './core/problems';
export { Resource, type AnyManifest, type ResourceManifest } from './core/resource';
export { Stack, type StackProps, type StackArgoCdOptions } from './core/stack';
export type { Check, CheckContext } from './core/findings/custom-checks';
export { withDefaults } from './core/with-defaults';
export type {
  DisruptionBudget,
  Metrics,
  Spread,
  WorkloadDefaults,
  WorkloadProps,
  AdoptableProps,
  ComponentProps,
  DerivedProps,
  MetricsProps,
  ReplicaProps,
} from './core/workload-props';

export { AppProject, type AppProjectProps } from './constructs/app-project';
export { Claim, type ClaimProps, type AccessMode, type StorageProps } from './constructs/claim';
export { Config, type ConfigProps, type FilePath } from './constructs/config';
export { CronTask, type CronTaskProps } from './constructs/cron-task';
export type { Expose, ExposeTls } from './constructs/expose';
export {
  ExternalSecret,
  type ExternalSecretProps,
  type RemoteRef,
  type ExternalSecretKeys,
  type ExternalSecretSpec,
} from './constructs/external-secret';
export { NodeAgent, type NodeAgentProps } from './constructs/node-agent';
export { Previews, type PreviewsProps } from './constructs/previews';
export { Project, type ProjectProps } from './constructs/project';
export { type Autoscale, Replicated, type ReplicatedProps, type ScalingTarget } from './constructs/replicated';
export type { ServiceOptions, PortProps } from './constructs/service';
export { StatefulApp, type StatefulAppProps, type StatefulStorage } from './constructs/stateful-app';
export { Task, type TaskProps } from './constructs/task';
export { WebApp, type WebAppProps } from './constructs/web-app';
export { Worker, type WorkerProps } from './constructs/worker';
export type { PodTemplate } from './constructs/pod-patch';
export { Workload, type PodOwnerManifest, type PodSelectorConfig } from './constructs/workload';
export { Component } from './constructs/component';
export {
  S2IBuild,
  type BuildInput,
  type BuildRegistry,
  type BuildSpec,
  type BuildWebhook,
  type BuilderStreamTag,
  type GitSource,
  type S2IBuildProps,
} from './constructs/s2i-build';
export { DockerBuild, type DockerBuildProps, type DockerBuildSpec } from './constructs/docker-build';
export { Wait, type WaitProps, type WaitResource } from './constructs/wait';
export { HelmChart, type HelmChartProps } from './constructs/helm-chart';
export { Include, type IncludeProps } from './constructs/include';
export type { Account, SubjectConfig } from './constructs/account';
export type { JobProps } from './constructs/job';
export type { KnownKinds, ManifestSet } from './constructs/manifest-set';
export type { Peer } from './core/access';
export { type Address, Endpoint, type EndpointProps, type Usable, type UseOptions } from './constructs/endpoint';
export type { GrantTarget, GrantedKind, Verb } from './constructs/grants';
