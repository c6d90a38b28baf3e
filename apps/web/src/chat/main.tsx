import { mount } from '../shared/mount.js';
import { App } from './app.js';
import './tokens.css';

mount(<App />);
