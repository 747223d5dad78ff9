export * from './api';
export * from './argocd';
export * from './cluster';
export * from './images';
export * from './namespaces';
export * from './openshift';
export * from './traefik';
export * from './until';
