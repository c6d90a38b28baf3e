import { Notifications } from '@mantine/notifications';
import { Router } from 'wouter';
import { mount } from '../shared/mount.js';
import { page } from '../shared/page.js';
import { App } from './shell/app.js';
import '@mantine/notifications/styles.layer.css';
import './ui/console.css';

mount(
  <Router base={page.base}>
    <Notifications limit={3} />
    <App />
  </Router>,
);
