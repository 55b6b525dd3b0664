// Package recipes holds the code that docs/recipes.md describes, one package for each recipe.
package recipes
