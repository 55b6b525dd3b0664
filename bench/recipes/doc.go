// Package recipes holds the code of docs/recipes.md, one package for each recipe. The page shows these files as they
// are; after changing one, run this package's test with -update.
package recipes
